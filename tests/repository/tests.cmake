lockstep_test(repository USES lockstep_repository_contract)

# A sanitized library links only into a sanitized program.
if(LOCKSTEP_SANITIZE)
  set(example_flags -fsanitize=${LOCKSTEP_SANITIZE})
endif()

add_test(NAME repository_example
         COMMAND ${CMAKE_COMMAND}
                 -DLOCKSTEP_BUILD=${PROJECT_BINARY_DIR}
                 -DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/repository
                 -DGENERATOR=${CMAKE_GENERATOR}
                 -DCOMPILER=${CMAKE_CXX_COMPILER}
                 -DFLAGS=${example_flags}
                 -P ${CMAKE_CURRENT_LIST_DIR}/run_example.cmake)
set_tests_properties(repository_example PROPERTIES TIMEOUT 300)
