#pragma once

#include "app/options.h"

namespace lockstep::app {

// Prints what `serve` would do with an artifact. False if it would refuse it.
bool check(const CheckOptions& options);

}  // namespace lockstep::app
