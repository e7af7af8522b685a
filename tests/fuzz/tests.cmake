# The fuzz targets. Under ctest each runs for a moment with driver.cpp; scripts/fuzz links them with libFuzzer instead.

option(LOCKSTEP_LIBFUZZER "Link the fuzz targets with libFuzzer, which needs Clang" OFF)

if(LOCKSTEP_LIBFUZZER)
  add_library(fuzz_driver INTERFACE)
  target_link_options(fuzz_driver INTERFACE -fsanitize=fuzzer)
else()
  add_library(fuzz_driver OBJECT fuzz/driver.cpp)
  target_compile_options(fuzz_driver PRIVATE -O0)
  target_include_directories(fuzz_driver PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(fuzz_driver PRIVATE lockstep_base)
endif()

# lockstep_fuzz(NAME RUNS count USES target...): the program NAME_fuzz, from NAME_fuzz.cpp.
# Its test takes a count of runs and not a time, so that every machine tries the same inputs.
function(lockstep_fuzz name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUNS" "USES")
  add_executable(${name}_fuzz fuzz/${name}_fuzz.cpp)
  target_include_directories(${name}_fuzz PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${name}_fuzz PRIVATE fuzz_driver ${arg_USES})
  if(NOT LOCKSTEP_LIBFUZZER)
    target_compile_options(${name}_fuzz PRIVATE -O0)
    add_test(NAME ${name}_fuzz COMMAND ${name}_fuzz ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds/${name} ${arg_RUNS})
    set_tests_properties(${name}_fuzz PROPERTIES TIMEOUT 300)
  endif()
endfunction()

lockstep_fuzz(cel RUNS 12000 USES lockstep_expr)
lockstep_fuzz(cells RUNS 3000 USES lockstep_transfer)
lockstep_fuzz(csv RUNS 5000 USES lockstep_transfer)
lockstep_fuzz(filter RUNS 30000 USES lockstep_api)
lockstep_fuzz(json RUNS 25000 USES lockstep_json)
lockstep_fuzz(query RUNS 12000 USES lockstep_api lockstep_url)
lockstep_fuzz(xlsx RUNS 2000 USES lockstep_tabular PkgConfig::Zip)
