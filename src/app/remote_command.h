#pragma once

#include "app/command.h"
#include "client/remote.h"

namespace lockstep::app {

// Completes a command that talks to a running server: adds the flags that find one, and runs `run` against it.
Command with_remote(Command command, std::function<int(client::Remote&)> run);

}  // namespace lockstep::app
