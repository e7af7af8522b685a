#pragma once

#include <memory>
#include <optional>
#include <string>

#include "expr/program.h"
#include "flow/state.h"

namespace lockstep::flow {

// What a run is begun with.
struct RunInput {
  RunTrigger trigger;
  json::Object params;  // The starting call's own. They outrank the record's fields, which are params too.
  json::Value record;   // Null if there is none.
  json::Value previous;
};

// A run that stands before its start node. Throws NodeFailure if its input is too large.
FlowRun new_run(std::string id, std::shared_ptr<const model::Flow> flow, RunInput input, base::Instant now);

// Whether the flow's start condition rules the run out. One that cannot be evaluated does not: the run fails on it.
bool is_ruled_out(const FlowRun& run, const expr::Clock& clock);

// The output of a start that was ruled out.
json::Object ruled_out_output();

}  // namespace lockstep::flow
