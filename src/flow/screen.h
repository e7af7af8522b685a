#pragma once

#include <string>
#include <vector>

#include "flow/template.h"
#include "model/automation/flow.h"

// What a screen node shows, and what it takes.
namespace lockstep::flow {

// What the client is sent.
json::Object describe_screen(const model::FlowNode& node, const Templates& templates);

// Whether the variables that the starting call gave leave nothing to ask.
bool is_answered(const model::FlowNode& node, const std::vector<std::string>& supplied, const Variables& variables);

// The inputs as the run keeps them. Throws Error (VALIDATION_ERROR) for one that the screen lacks or that does not suit
// its field, and for a required one that is missing.
json::Object accept_inputs(const model::FlowNode& node, json::Object inputs, const Variables& variables,
                           const expr::Clock& clock);

}  // namespace lockstep::flow
