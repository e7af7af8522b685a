find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)

# lockstep_test(FOLDER [USES target...]): the program FOLDER_test, from the sources in tests/FOLDER.
function(lockstep_test folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_compile_options(${folder}_test PRIVATE -O0)
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_test PRIVATE lockstep_${folder} ${arg_USES} GTest::gtest_main GTest::gmock rapidcheck)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 300)
endfunction()

# Tests that use these run on a SQLite file and on the server at LOCKSTEP_TEST_POSTGRES.
set(stores lockstep_postgres lockstep_sqlite)

lockstep_test(base)
lockstep_test(json)
lockstep_test(net)
lockstep_test(http)
lockstep_test(model)
lockstep_test(catalog)
lockstep_test(auth)
lockstep_test(sql USES ${stores})
lockstep_test(store USES ${stores} lockstep_repository_contract)
lockstep_test(replica USES ${stores})
include(repository/tests.cmake)
