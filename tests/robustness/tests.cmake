# lockstep-sabotaged: the server's own libraries, with the calls of five functions sent to sabotage.cpp.
# If one of their signatures changes, the link fails; `nm` on the library that has it gives the new name.

set(view St17basic_string_viewIcSt11char_traitsIcEE)
set(CHECK_SYMBOL _ZNK8lockstep5store5Entry7touchesE${view}S5_)
set(GUARD_SYMBOL _ZN8lockstep5store15guard_statementENS_3sql7DialectERKNS0_6CursorE${view}S9_RKNS_4base8IntervalE)
set(TOKEN_SYMBOL _ZNK8lockstep5store7LogPage5afterERKNS0_6CursorE)
set(instant NSt6chrono10time_pointINS5_3_V212system_clockENS5_8durationIlSt5ratioILl1ELl1000EEEEEE)
set(TASK_INSERT_SYMBOL _ZN8lockstep6engine10task_table6insertERKNS0_7NewTaskE${instant}NS_3sql7DialectE)
set(commit NS_4base11FunctionRefIFSt6vectorINS_5store4RowsESaIS9_EES7_INS_3sql9StatementESaISD_EEEEE)
set(TASK_TOKEN_SYMBOL _ZN8lockstep6engine8HeldTask6commitERKNS0_8TaskStepE${commit})

add_executable(lockstep-sabotaged robustness/sabotage.cpp $<TARGET_OBJECTS:lockstep>)
target_link_libraries(lockstep-sabotaged PRIVATE lockstep_app)
set_target_properties(lockstep-sabotaged PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(lockstep-sabotaged lockstep)
foreach(symbol CHECK_SYMBOL GUARD_SYMBOL TOKEN_SYMBOL TASK_INSERT_SYMBOL TASK_TOKEN_SYMBOL)
  target_compile_definitions(lockstep-sabotaged PRIVATE ${symbol}="${${symbol}}")
  target_link_options(lockstep-sabotaged PRIVATE LINKER:--wrap=${${symbol}})
endforeach()
