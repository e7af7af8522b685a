# lockstep_module(FOLDER [WITH_SUBFOLDERS] [USES folder...] [LIBRARIES target...])
#
# Makes the library lockstep_FOLDER from src/FOLDER, with `_` for each `/`. Its include path holds only that folder and
# those it uses, so an include that runs against the layering does not compile.
function(lockstep_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "WITH_SUBFOLDERS" "" "USES;LIBRARIES")
  string(REPLACE "/" "_" name ${folder})
  set(source_dir ${PROJECT_SOURCE_DIR}/src/${folder})
  set(include_dir ${PROJECT_BINARY_DIR}/include/${name})
  cmake_path(GET folder PARENT_PATH parent)
  file(MAKE_DIRECTORY ${include_dir}/${parent})
  file(CREATE_LINK ${source_dir} ${include_dir}/${folder} SYMBOLIC)

  if(arg_WITH_SUBFOLDERS)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${source_dir}/*.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${source_dir}/*.cpp)
  endif()
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES REPLACE "/" "_")
  list(TRANSFORM arg_USES PREPEND lockstep_)
  add_library(lockstep_${name} STATIC ${sources})
  # Most of a small file's time goes into headers, and into templates that its neighbours instantiate too. So files are
  # compiled a dozen at a time, and names in their unnamed namespaces must differ within a library.
  set_target_properties(lockstep_${name} PROPERTIES EXPORT_NAME ${name} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
  target_include_directories(lockstep_${name} PUBLIC $<BUILD_INTERFACE:${include_dir}>)
  target_link_libraries(lockstep_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()
