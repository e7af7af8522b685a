#include "flow/state.h"

#include <algorithm>
#include <array>

namespace lockstep::flow {
namespace {

// Stored runs hold these names, so a kind keeps its own.
constexpr auto kPendingNames = std::to_array<std::string_view>(
    {"enter", "leave", "perform", "pause", "loop", "branches", "attempt", "rescue", "subflow", "map"});

base::Instant instant_from(const json::Value& value) {
  return base::parse_instant(value.string()).value_or(base::Instant());
}

json::Object pending_to_json(const Pending& pending) {
  json::Object stored{{"kind", kPendingNames.at(static_cast<std::size_t>(pending.kind))},
                      {"node", pending.node},
                      {"step", pending.step},
                      {"since", base::format_instant(pending.since)},
                      {"position", pending.position},
                      {"matched", pending.has_matched},
                      {"label", pending.label}};
  stored.set("data", pending.data);
  stored.set("results", pending.results);
  return stored;
}

Pending pending_from_json(const json::Value& stored) {
  const auto* name = std::ranges::find(kPendingNames, stored["kind"].string());
  const std::optional<std::int64_t> step = stored["step"].integer();
  return {static_cast<Pending::Kind>(name - kPendingNames.begin()),
          stored["node"].string(),
          step ? History::StepNumber(*step) : std::nullopt,
          instant_from(stored["since"]),
          stored["position"].integer().value_or(0),
          stored["matched"].is_true(),
          stored["label"].string(),
          stored["data"],
          stored["results"].array()};
}

json::Object run_to_json(const FlowRun& run) {
  json::Object stored{{"id", run.id},
                      {"flow", run.flow->name},
                      {"hash", run.flow->hash},
                      {"trigger", run.trigger.type},
                      {"object", run.trigger.object},
                      {"recordId", run.trigger.record_id},
                      {"startedAt", base::format_instant(run.started_at)},
                      {"retries", run.retries},
                      {"supplied", json::array_of(run.supplied)}};
  json::Array pending;
  for (const Pending& one : run.pending) pending.emplace_back(pending_to_json(one));
  json::Object entries;
  for (const auto& [node, count] : run.entries) entries.set(node, count);
  stored.set("variables", run.variables.values());
  stored.set("outputs", run.variables.outputs());
  stored.set("params", run.params);
  stored.set("pending", std::move(pending));
  stored.set("entries", std::move(entries));
  stored.set("steps", run.history.steps());
  stored.set("summary", run.history.summary());
  return stored;
}

}  // namespace

std::string_view name_of(RunStatus status) {
  constexpr std::array kNames{"running", "paused", "completed", "refused", "failed", "cancelled"};
  return kNames.at(static_cast<std::size_t>(status));
}

json::Object FlowRun::output() const {
  json::Object values;
  for (const model::FlowVariable& variable : flow->variables) {
    const json::Value* value = variables.values().find(variable.name);
    if (variable.is_output && value != nullptr) values.set(variable.name, *value);
  }
  return values;
}

json::Value to_json(const RunStack& stack) {
  json::Array runs;
  for (const FlowRun& run : stack.runs) runs.emplace_back(run_to_json(run));
  json::Object stored{{"steps", stack.steps}};
  stored.set("runs", std::move(runs));
  return stored;
}

RunStack stack_from_json(const json::Value& stored, FindFlow find_flow) {
  RunStack stack{{}, stored["steps"].integer().value_or(0)};
  for (const json::Value& one : stored["runs"].array()) {
    FlowRun& run = stack.runs.emplace_back(
        FlowRun{one["id"].string(), find_flow(one["flow"].string(), one["hash"].string()),
                RunTrigger{one["trigger"].string(), one["object"].string(), one["recordId"].string()},
                instant_from(one["startedAt"]), one["retries"].integer().value_or(0),
                Variables(one["variables"].object(), one["outputs"].object()), one["params"].object(),
                json::strings_in(one["supplied"])});
    for (const json::Value& pending : one["pending"].array()) run.pending.push_back(pending_from_json(pending));
    for (const auto& [node, count] : one["entries"].object()) run.entries[node] = count.integer().value_or(0);
    run.history = History(one["steps"].array(), one["summary"]);
  }
  return stack;
}

}  // namespace lockstep::flow
