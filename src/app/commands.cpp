#include "app/commands.h"

namespace lockstep::app {

std::vector<Command> commands() {
  return {
      pull_command(),   push_command(), watch_command(),          import_command(),
      export_command(), copy_command(), reset_password_command(), routes_command(),
  };
}

}  // namespace lockstep::app
