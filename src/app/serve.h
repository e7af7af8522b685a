#pragma once

#include "app/options.h"

namespace lockstep::app {

// Boots a replica and serves until SIGTERM or SIGINT, and then drains. Call it before any thread is started.
// Throws std::runtime_error with one line for the operator if it cannot boot.
void serve(const ServeOptions& options);

}  // namespace lockstep::app
