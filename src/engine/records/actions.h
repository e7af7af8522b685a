#pragma once

#include "engine/records/runner.h"

namespace lockstep::engine {

struct ActionCall {
  std::string object;  // Or `global`.
  std::string action;
  std::string record_id;  // Empty if there is none.
  json::Object params;
};

// Throws Error unless the action exists, and the server would run it for this caller.
const model::Action& runnable_action(const plan::Context& context, std::string_view object, std::string_view name);

// A flow action that has passed its checks. Its flow is yet to be started.
struct FlowActionStart {
  std::string flow;
  ActionCall call;
  json::Value record;  // Null if the call names none.
  std::string record_id_param;
};

struct ActionOutcome {
  std::optional<json::Value> value;  // What it returned, if anything.
  std::optional<FlowActionStart> flow;
};

// Runs an action, with all that it writes in one transaction. Suspends, and throws Error.
ActionOutcome run_action(UnitOfWork& unit, const plan::Context& context, const ActionCall& call);

// Throws Error if the flow is the target of actions, and the caller may run none of them.
void require_right_to_flow_actions(const plan::Context& context, std::string_view flow);

// Writes the activation ledger, which is a metadata change. Suspends, and throws Error.
void switch_action(View& view, std::string_view object, std::string_view action, bool is_enabled);

// The states that may follow one. Null if no state machine restricts that move. Throws Error.
json::Value next_states(const View& view, std::string_view object, std::string_view field, const std::string& from);

}  // namespace lockstep::engine
