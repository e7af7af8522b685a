// A failure goes outwards from its node until something handles it: the node's own fault edge, a try_catch around it,
// or the fault edge of a container. If nothing would, the flow's strategy applies at the node itself, so that a retry
// inside a loop goes on with the same item.
#include <algorithm>

#include <fmt/core.h>

#include "flow/interpreter.h"

namespace lockstep::flow {
namespace {

json::Object error_value(const std::string& node, const NodeFailure& failure) {
  json::Object error{{"nodeId", node}, {"message", failure.what()}};
  if (failure.cause() == NodeFailure::Cause::duplicate) error.set("code", "DUPLICATE_RECORD");
  return error;
}

}  // namespace

void Interpreter::fail(const NodeFailure& failure) {
  const bool is_guard = failure.cause() == NodeFailure::Cause::guard;
  std::string origin;
  while (!run().pending.empty()) {
    const model::FlowNode& node = top_node();
    if (origin.empty()) origin = node.id;
    run().history.fail(node, top().step, failure, now());
    run().variables.set("$error", error_value(node.id, failure));
    run().variables.set_output(node.id, "error", failure.what());
    run().pending.pop_back();
    if (!is_guard && !node.on_fault.empty()) {
      run().history.follow(node, "", node.on_fault);
      return push(Pending::Kind::enter, node.on_fault);
    }
    if (!is_guard && !is_handled() && apply_strategy(node, failure)) return;

    while (!run().pending.empty() && !top().is_region()) run().pending.pop_back();
    if (!run().pending.empty() && top().kind == Pending::Kind::attempt && rescue(failure)) return;
  }
  try {
    end_run(RunStatus::failed, fmt::format("Node '{}' failed: {}", origin, failure.what()), origin);
  } catch (const NodeFailure& of_caller) {
    fail(is_guard ? NodeFailure(of_caller.what(), failure.cause()) : of_caller);
  }
}

// Whether a container around the node that has failed would deal with that.
bool Interpreter::is_handled() {
  return std::ranges::any_of(run().pending, [&](const Pending& pending) {
    return pending.kind == Pending::Kind::attempt ||
           (pending.is_region() && !run().flow->node(pending.node).on_fault.empty());
  });
}

// False if the run is to fail.
bool Interpreter::apply_strategy(const model::FlowNode& node, const NodeFailure& failure) {
  FlowRun& current = run();
  const model::Flow& flow = *current.flow;
  if (flow.on_failure == model::OnFailure::go_on) {
    push(Pending::Kind::leave, node.id);
    return true;
  }
  if (flow.on_failure != model::OnFailure::retry || current.retries == flow.retry.retries) return false;

  // Each attempt is a run. The next keeps the variables and the pending work, and has a history of its own.
  ended_.push_back({.id = current.id,
                    .flow = current.flow,
                    .trigger = current.trigger,
                    .started_at = current.started_at,
                    .history = std::exchange(current.history, {}),
                    .status = RunStatus::failed,
                    .error = fmt::format("Node '{}' failed: {}", node.id, failure.what()),
                    .failed_node = node.id});
  current.id = environment_.new_run_id();
  current.started_at = now();
  current.variables.set("$runId", current.id);
  for (Pending& pending : current.pending) pending.step.reset();
  push(Pending::Kind::enter, node.id);
  backoff_ = {flow.retry.delay(++current.retries, environment_.chance())};
  return true;
}

// The `try` of the node on top has failed. False if that fails the node.
bool Interpreter::rescue(const NodeFailure& failure) {
  const model::FlowNode& node = top_node();
  if (++top().position <= node.retry.retries) {
    backoff_ = {node.retry.delay(top().position, environment_.chance())};
    push(Pending::Kind::enter, node.regions.front());
    return true;
  }
  if (node.regions.size() == 1) return false;

  json::Object error = error_value(node.id, failure);
  const std::vector<Pending>& pending = run().pending;
  const auto loop = std::find_if(pending.rbegin(), pending.rend(),
                                 [](const Pending& outer) { return outer.kind == Pending::Kind::loop; });
  if (loop != pending.rend()) {
    error.set("iteration", loop->position - 1);
    error.set("item", loop->data.array().at(static_cast<std::size_t>(loop->position - 1)));
  }
  const std::string& name = node.config["errorVariable"].string();
  run().variables.set(name.empty() ? "$error" : name, error);
  top().kind = Pending::Kind::rescue;
  top().data = failure.what();
  push(Pending::Kind::enter, node.regions.back());
  return true;
}

}  // namespace lockstep::flow
