#pragma once

#include <string_view>
#include <vector>

#include "json/value.h"
#include "scripts/sandbox.h"

namespace lockstep::scripts {

// Reads the body of kDone, trusting none of it. `input` is what the script was given as `ctx.input`, and `refusals`
// what the host threw at it.
Outcome read_outcome(std::string_view report, const json::Value& input, const std::vector<json::Object>& refusals);

}  // namespace lockstep::scripts
