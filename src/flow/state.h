#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "flow/history.h"
#include "flow/variables.h"
#include "model/automation/flow.h"

// All that a run needs to go on, on any replica. It can be stored between any two nodes.
namespace lockstep::flow {

// Something that a run has yet to do, or to finish. They form a stack, whose last is next.
struct Pending {
  enum class Kind {
    enter,    // The node is to be run.
    leave,    // Its edges are being followed. `position` counts those that were looked at, in three passes.
    perform,  // It waits for its effect, with its filled config in `data`.
    pause,    // It waits to be resumed, with its screen in `data`.
    loop,     // `position` items of `data` have been begun.
    branches,
    attempt,  // Its `try` is running, after `position` failures.
    rescue,   // Its `catch` is running, with the error in `data`.
    subflow,
    map,  // Like a loop, with the results so far in `results`.
  };

  Kind kind = Kind::enter;
  std::string node;
  History::StepNumber step;
  base::Instant since;
  std::int64_t position = 0;
  bool has_matched = false;  // Whether the condition of some edge held.
  std::string label;         // If not empty, only the edges with this label are followed.
  json::Value data;
  json::Array results;

  bool is_region() const { return kind >= Kind::loop && kind <= Kind::rescue; }
};

enum class RunStatus { running, paused, completed, refused, failed, cancelled };

std::string_view name_of(RunStatus status);

// What began a run.
struct RunTrigger {
  std::string type = "manual";
  std::string object;
  std::string record_id;
};

struct FlowRun {
  std::string id;
  std::shared_ptr<const model::Flow> flow;
  RunTrigger trigger;
  base::Instant started_at;
  std::int64_t retries = 0;  // The attempts before this one, each of which was a run.

  Variables variables;
  json::Object params;
  std::vector<std::string> supplied;  // The input variables that the starting call itself gave.
  std::vector<Pending> pending;
  std::map<std::string, std::int64_t, std::less<>> entries;  // How often each node outside a region was entered.
  History history;

  // Once it has ended.
  RunStatus status = RunStatus::running;
  std::string error;
  std::string failed_node;

  // The output variables that are set.
  json::Object output() const;
};

// A run, and the subflows that it waits for.
struct RunStack {
  std::vector<FlowRun> runs;  // The outermost first. Empty once that has ended.
  std::int64_t steps = 0;     // Of them all.
};

using FindFlow =
    base::FunctionRef<std::shared_ptr<const model::Flow>(const std::string& name, const std::string& hash)>;

// Definitions are named by their hashes, and are not part of it.
json::Value to_json(const RunStack& stack);
RunStack stack_from_json(const json::Value& stored, FindFlow find_flow);

}  // namespace lockstep::flow
