#include "app/commands.h"

namespace lockstep::app {

std::vector<Command> commands() {
  return {
      routes_command(),
  };
}

}  // namespace lockstep::app
