#pragma once

#include "model/automation/flow.h"

namespace lockstep::model {

// Compiles one node by itself: not its edges, and not its regions. Its type is null if that is unknown.
FlowNode compile_node(const DefinitionReader& definition);

// Whether a run can stop at it to wait for a time or for a person.
bool can_pause(const FlowNode& node);

}  // namespace lockstep::model
