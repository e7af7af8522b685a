# The installable library: cmake --install BUILD --prefix PREFIX --component library
# It is installed only when named, because a build of the server alone does not make all of it.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(lockstep_package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Lockstep)

# lockstep_export(SET folder...): installs those modules and their headers, as Lockstep::FOLDER in SET.cmake.
function(lockstep_export set)
  foreach(folder IN LISTS ARGN)
    target_compile_features(lockstep_${folder} PUBLIC cxx_std_20)
    install(TARGETS lockstep_${folder} EXPORT ${set}
            ARCHIVE COMPONENT library EXCLUDE_FROM_ALL
            INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lockstep)
    install(DIRECTORY ${PROJECT_SOURCE_DIR}/src/${folder} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lockstep
            COMPONENT library EXCLUDE_FROM_ALL FILES_MATCHING PATTERN "*.h")
  endforeach()
  install(EXPORT ${set} NAMESPACE Lockstep:: DESTINATION ${lockstep_package_dir} COMPONENT library EXCLUDE_FROM_ALL)
endfunction()

lockstep_export(LockstepTargets base json repository)

# The server does not need the contract suite, so it builds without GoogleTest.
find_package(GTest QUIET)
if(GTest_FOUND)
  lockstep_module(repository_contract USES repository LIBRARIES Threads::Threads)
  target_link_libraries(lockstep_repository_contract PUBLIC GTest::gtest)
  target_compile_options(lockstep_repository_contract PRIVATE -O0)
  lockstep_export(LockstepContractTargets repository_contract)
endif()

configure_package_config_file(cmake/LockstepConfig.cmake.in LockstepConfig.cmake
                              INSTALL_DESTINATION ${lockstep_package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(LockstepConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/LockstepConfig.cmake ${PROJECT_BINARY_DIR}/LockstepConfigVersion.cmake
        DESTINATION ${lockstep_package_dir} COMPONENT library EXCLUDE_FROM_ALL)
