# One library for each folder. Dependencies run downwards only; docs/architecture.md has the map.

lockstep_module(base LIBRARIES OpenSSL::Crypto spdlog::spdlog)
target_link_libraries(lockstep_base PUBLIC fmt::fmt)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

lockstep_module(json USES base LIBRARIES Boost::json)
lockstep_module(net USES base LIBRARIES Boost::context Threads::Threads)
lockstep_module(http USES net LIBRARIES Boost::headers)
lockstep_module(model USES json)
lockstep_module(repository USES json LIBRARIES Threads::Threads)
lockstep_module(catalog USES model)
lockstep_module(auth USES catalog LIBRARIES PkgConfig::Sodium)
lockstep_module(api USES model)
lockstep_module(plan USES api auth)
lockstep_module(sql USES plan)
lockstep_module(store USES sql net repository)
lockstep_module(postgres USES store LIBRARIES PkgConfig::Pq)
lockstep_module(sqlite USES store LIBRARIES PkgConfig::Sqlite)
lockstep_module(replica USES store)
#MORE
