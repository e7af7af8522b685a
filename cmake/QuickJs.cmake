# The target QuickJs::QuickJs: the system's libquickjs, or else Debian 13's, unpacked in the build directory.

set(quickjs_dir ${PROJECT_BINARY_DIR}/quickjs)

macro(lockstep_find_quickjs)
  find_path(LOCKSTEP_QUICKJS_INCLUDE quickjs/quickjs.h PATHS ${quickjs_dir}/usr/include)
  find_library(LOCKSTEP_QUICKJS quickjs PATHS ${quickjs_dir}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE} ${quickjs_dir}/usr/lib
               PATH_SUFFIXES quickjs)
endmacro()

lockstep_find_quickjs()
if(NOT LOCKSTEP_QUICKJS OR NOT LOCKSTEP_QUICKJS_INCLUDE)
  message(STATUS "Fetching QuickJS")
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/fetch-quickjs ${quickjs_dir} COMMAND_ERROR_IS_FATAL ANY)
  lockstep_find_quickjs()
endif()

add_library(QuickJs::QuickJs UNKNOWN IMPORTED)
set_target_properties(QuickJs::QuickJs PROPERTIES
                      IMPORTED_LOCATION ${LOCKSTEP_QUICKJS}
                      INTERFACE_INCLUDE_DIRECTORIES ${LOCKSTEP_QUICKJS_INCLUDE}
                      INTERFACE_LINK_LIBRARIES "m;Threads::Threads")
