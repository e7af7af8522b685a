# ObjectStack's web console, from its makers' npm package, pinned by version and by content.
# Sets LOCKSTEP_CONSOLE_SOURCE to a generated C++ file that holds its files, compressed.

lockstep_fetch_package(console 17.4.0 d446514fd789f3a541a27a9e7996c842fa85108f1ea8550ade9696b0c16d1f28)

set(LOCKSTEP_CONSOLE_SOURCE ${PROJECT_BINARY_DIR}/generated/console_files.cpp)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed-console.mjs)
add_custom_command(
  OUTPUT ${LOCKSTEP_CONSOLE_SOURCE}
  COMMAND ${CMAKE_COMMAND} -E tar xf ${console_archive}
  COMMAND ${LOCKSTEP_NODE} ${embed} ${LOCKSTEP_CONSOLE_SOURCE}
  COMMAND ${CMAKE_COMMAND} -E rm -r package
  WORKING_DIRECTORY ${console_dir}
  DEPENDS ${embed} ${console_archive}
  COMMENT "Embedding the console"
  VERBATIM)
