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

// Runs an action, with all that it writes in one transaction. Gives what it returned, if anything.
// Suspends, and throws Error.
std::optional<json::Value> run_action(UnitOfWork& unit, const plan::Context& context, const ActionCall& call);

// Writes the activation ledger, which is a metadata change. Suspends, and throws Error.
void switch_action(View& view, std::string_view object, std::string_view action, bool is_enabled);

// The states that may follow one. Null if no state machine restricts that move. Throws Error.
json::Value next_states(const View& view, std::string_view object, std::string_view field, const std::string& from);

}  // namespace lockstep::engine
