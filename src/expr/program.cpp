#include "expr/program.h"

#include "expr/convert.h"
#include "expr/evaluator.h"
#include "expr/resolve.h"

namespace lockstep::expr {
namespace {

void link(const TreeNode& node, std::vector<Callee>& callees) {
  for (const TreeNode& child : node.children) link(child, callees);
  if (is_call(node)) callees[node.id] = {&function_for(node), pattern_for(node)};
}

}  // namespace

std::string EvalFailure::message() const {
  return position.describe((subject.empty() ? "The expression " : "'" + subject + "' ") + std::string(cause));
}

Program::Program(Tree tree) : tree_(std::move(tree)) {
  std::vector<Callee> callees(tree_.size());
  link(tree_.root(), callees);
  callees_ = std::make_shared<const std::vector<Callee>>(std::move(callees));
}

Result Program::evaluate(const Activation& activation, const Clock& clock) const {
  try {
    Budget budget;
    Evaluator evaluator(*callees_, activation, clock, budget);
    const CelValue value = evaluator.evaluate(tree_.root());
    if (const auto* error = value.as<Fault>()) {
      return {.failure = EvalFailure{error->at->name, error->cause, error->at->position}};
    }
    auto converted = to_json(value, budget);
    if (!converted) return {.failure = EvalFailure{.cause = "gives bytes, which JSON cannot hold"}};
    return {std::move(*converted)};
  } catch (const Exhausted& exhausted) {
    return {.failure = EvalFailure{.cause = exhausted.cause}};
  }
}

}  // namespace lockstep::expr
