# One library for each folder. Dependencies run downwards only; docs/architecture.md has the map.

lockstep_module(base LIBRARIES OpenSSL::Crypto spdlog::spdlog)
target_link_libraries(lockstep_base PUBLIC fmt::fmt)
set_source_files_properties(base/version.cpp PROPERTIES COMPILE_DEFINITIONS LOCKSTEP_VERSION="${PROJECT_VERSION}")

lockstep_module(json USES base LIBRARIES Boost::json)
lockstep_module(net USES base LIBRARIES Boost::context Threads::Threads)
lockstep_module(http USES net LIBRARIES Boost::headers)
#MORE
