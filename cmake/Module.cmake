# lockstep_module(FOLDER [USES folder...] [LIBRARIES target...])
#
# Makes the library lockstep_FOLDER from src/FOLDER. Its include path holds only that folder and those it uses, so
# an include that runs against the layering does not compile.
function(lockstep_module folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  set(source_dir ${PROJECT_SOURCE_DIR}/src/${folder})
  set(include_dir ${PROJECT_BINARY_DIR}/include/${folder})
  file(MAKE_DIRECTORY ${include_dir})
  file(CREATE_LINK ${source_dir} ${include_dir}/${folder} SYMBOLIC)

  file(GLOB sources CONFIGURE_DEPENDS ${source_dir}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  list(TRANSFORM arg_USES PREPEND lockstep_)
  add_library(lockstep_${folder} STATIC ${sources})
  set_target_properties(lockstep_${folder} PROPERTIES EXPORT_NAME ${folder})
  target_include_directories(lockstep_${folder} PUBLIC $<BUILD_INTERFACE:${include_dir}>)
  target_link_libraries(lockstep_${folder} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
endfunction()
