#include "flow/start.h"

namespace lockstep::flow {

FlowRun new_run(std::string id, std::shared_ptr<const model::Flow> flow, RunInput input, base::Instant now) {
  FlowRun run{std::move(id), std::move(flow), std::move(input.trigger), now};
  Variables& variables = run.variables;
  for (const model::FlowVariable& variable : run.flow->variables) {
    const json::Value* given = variable.is_input ? input.params.find(variable.name) : nullptr;
    if (given != nullptr) run.supplied.push_back(variable.name);
    if (given == nullptr && variable.is_input) given = input.record.object().find(variable.name);
    if (given == nullptr && variable.default_value) given = &*variable.default_value;
    if (given != nullptr) variables.set(variable.name, *given);
  }
  for (const auto& [name, value] : input.record.object()) {
    if (variables.values().find(name) == nullptr) variables.set(name, value);
  }
  if (!input.record.is_null()) variables.set("record", std::move(input.record));
  variables.set("previous", std::move(input.previous));
  variables.set("$runId", run.id);
  variables.set("$flowName", run.flow->name);
  variables.set("$flowLabel", run.flow->label);
  run.params = std::move(input.params);
  run.pending.push_back({Pending::Kind::enter, run.flow->start});
  return run;
}

bool is_ruled_out(const FlowRun& run, const expr::Clock& clock) {
  const model::ExpressionPtr& condition = run.flow->trigger.condition;
  if (!condition) return false;
  const expr::Result result = condition->program.evaluate(run.variables, clock);
  return !result.failure && !result.value.is_true();
}

json::Object ruled_out_output() { return {{"skipped", true}, {"reason", "condition_not_met"}}; }

}  // namespace lockstep::flow
