find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# lockstep_test(FOLDER [USES target...]): the program FOLDER_test, from the sources in tests/FOLDER.
function(lockstep_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_compile_options(${folder}_test PRIVATE -O0)
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_test PRIVATE lockstep_${folder} ${arg_USES} GTest::gtest_main GTest::gmock rapidcheck)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 300)
endfunction()

include(repository/tests.cmake OPTIONAL)
