find_program(LOCKSTEP_NODE NAMES node nodejs REQUIRED)

# lockstep_fetch_package(NAME VERSION SHA256)
#
# Fetches the archive of @objectstack/NAME, unless the build folder has it. Sets NAME_archive, and NAME_dir to the
# folder that holds it.
function(lockstep_fetch_package name version sha256)
  set(dir ${PROJECT_BINARY_DIR}/${name}-${version})
  set(archive ${dir}/objectstack-${name}-${version}.tgz)
  if(NOT EXISTS ${archive})
    find_program(LOCKSTEP_NPM npm REQUIRED)
    message(STATUS "Fetching @objectstack/${name} ${version}")
    file(MAKE_DIRECTORY ${dir})
    execute_process(COMMAND ${LOCKSTEP_NPM} pack --loglevel=error --prefer-offline @objectstack/${name}@${version}
                    WORKING_DIRECTORY ${dir} OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
  endif()
  file(SHA256 ${archive} fetched_sha256)
  if(NOT fetched_sha256 STREQUAL sha256)
    file(REMOVE ${archive})
    message(FATAL_ERROR "@objectstack/${name} ${version} does not have the pinned checksum. It was removed; try again.")
  endif()
  set_property(GLOBAL APPEND PROPERTY LOCKSTEP_NPM_ARCHIVES ${archive})
  set(${name}_dir ${dir} PARENT_SCOPE)
  set(${name}_archive ${archive} PARENT_SCOPE)
endfunction()
