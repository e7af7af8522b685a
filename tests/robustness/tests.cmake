# lockstep-sabotaged: the server's own libraries, with the calls of three functions sent to sabotage.cpp.
# If one of their signatures changes, the link fails; `nm` on the store's library gives the new name.

set(view St17basic_string_viewIcSt11char_traitsIcEE)
set(CHECK_SYMBOL _ZNK8lockstep5store5Entry7touchesE${view}S5_)
set(GUARD_SYMBOL _ZN8lockstep5store15guard_statementENS_3sql7DialectERKNS0_6CursorE${view}S9_RKNS_4base8IntervalE)
set(TOKEN_SYMBOL _ZNK8lockstep5store7LogPage5afterERKNS0_6CursorE)

add_executable(lockstep-sabotaged robustness/sabotage.cpp $<TARGET_OBJECTS:lockstep>)
target_link_libraries(lockstep-sabotaged PRIVATE lockstep_app)
set_target_properties(lockstep-sabotaged PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(lockstep-sabotaged lockstep)
foreach(symbol CHECK_SYMBOL GUARD_SYMBOL TOKEN_SYMBOL)
  target_compile_definitions(lockstep-sabotaged PRIVATE ${symbol}="${${symbol}}")
  target_link_options(lockstep-sabotaged PRIVATE LINKER:--wrap=${${symbol}})
endforeach()
