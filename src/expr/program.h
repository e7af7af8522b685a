#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "expr/activation.h"
#include "expr/tree.h"
#include "json/value.h"

namespace lockstep::expr {

// Why an evaluation has no value. It never quotes a variable's value, which the reader may not be allowed to see.
struct EvalFailure {
  std::string subject;     // The name or the operator at fault. Empty if it is the whole expression.
  std::string_view cause;  // Static text.
  SourcePosition position;

  std::string message() const;  // '/' divides by zero (line 1, column 3)
};

struct Result {
  // Null on failure. A timestamp is ISO text, and a duration is text such as `90s`. An int beyond 2^53 is a string,
  // and a double that is not finite is null.
  json::Value value;
  std::optional<EvalFailure> failure;
};

struct Callee;

// An expression with its functions found and its literal regexes compiled. Cheap to copy; any thread may use it.
class Program {
 public:
  // Throws SourceError as `check` does, except for variables and fields.
  explicit Program(Tree tree);

  // Throws only what the activation throws. Work and memory are bounded; budget.h has the limits.
  Result evaluate(const Activation& activation, const Clock& clock) const;

 private:
  Tree tree_;
  std::shared_ptr<const std::vector<Callee>> callees_;  // By the id of the node.
};

}  // namespace lockstep::expr
