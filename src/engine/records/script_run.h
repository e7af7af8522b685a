#pragma once

#include <variant>

#include "api/refusal.h"
#include "engine/transaction/unit_of_work.h"
#include "model/automation/script.h"

namespace lockstep::engine {

// Scripts fire each other through `ctx.api` at most this deep.
inline constexpr int kMaxScriptDepth = 8;

// Sends what the caller has queued, so that a script sees it. What it throws, the script cannot catch.
using Flush = base::FunctionRef<void()>;
inline constexpr auto kNothingQueued = [] {};

struct ScriptRun {
  std::string_view name;
  const model::Script& script;
  scripts::ScriptKind kind;
  model::RunAs runs_as;
  bool is_undoable;             // Whether the transaction must be able to go on after it has failed.
  const json::Object& context;  // The members of `ctx`.
};

// Suspends. Gives what the script returned, or the refusal that its failure amounts to.
std::variant<scripts::Returned, api::Refusal> run_script(UnitOfWork& unit, const plan::Context& context,
                                                         const ScriptRun& run, Flush flush);

// Those of the Error that a script is thrown for a refusal.
json::Object properties_of(const Error& refusal);

// `user` and `session`.
json::Object script_context(const plan::Context& context);

}  // namespace lockstep::engine
