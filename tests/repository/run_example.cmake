# Uses the library as a stranger would: installs it, then builds and runs a copy of the example, all in a temporary
# directory outside the checkout.

execute_process(COMMAND mktemp -d -t lockstep-example-XXXXXX
                OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} RESULT_VARIABLE result)
  if(NOT result EQUAL 0)
    file(REMOVE_RECURSE ${work})
    list(JOIN ARGN " " command)
    message(FATAL_ERROR "Failed (${result}): ${command}")
  endif()
endfunction()

find_program(ccache ccache)
if(ccache)
  set(ENV{CMAKE_CXX_COMPILER_LAUNCHER} ${ccache})
  set(ENV{CCACHE_BASEDIR} ${work})
endif()

run(${CMAKE_COMMAND} --install ${LOCKSTEP_BUILD} --prefix ${work}/prefix --component library)
file(COPY ${EXAMPLE}/ DESTINATION ${work}/source)
run(${CMAKE_COMMAND} -S source -B build -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${work}/prefix
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_FLAGS=${FLAGS})
run(${CMAKE_COMMAND} --build build)
run(${CMAKE_CTEST_COMMAND} --test-dir build --no-tests=error --output-on-failure)
file(REMOVE_RECURSE ${work})
