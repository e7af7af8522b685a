#pragma once

#include <forward_list>
#include <optional>
#include <span>
#include <string_view>

#include "expr/function.h"

namespace lockstep::expr {

struct Callee {
  const Function* function = nullptr;
  std::optional<Pattern> pattern;
};

// One walk of a tree, for Program. What it is given must outlive it, and it must outlive the values that it gives.
class Evaluator {
 public:
  Evaluator(std::span<const Callee> callees, const Activation& activation, const Clock& clock, Budget& budget)
      : callees_(callees), activation_(activation), clock_(clock), budget_(budget), fetched_(budget.memory()) {}

  // Throws Exhausted, and is of no use after that.
  Value evaluate(const Node& node);

 private:
  struct Local {
    std::string_view name;
    Value value;
    const Local* outer;
  };

  struct Fetched {
    std::string_view variable;
    std::optional<std::string_view> field;
    std::optional<json::Value> source;
    Value value;
  };

  Value dispatch(const Node& node);
  const Value* fetch(std::string_view variable, std::optional<std::string_view> field);
  Value local(const Node& node);
  Value select(const Node& node);
  Value binary(const Node& node);
  Value list(const Node& node);
  Value map(const Node& node);
  Value call(const Node& node);
  Value test(const Node& node);
  Value macro(const Node& node);
  Value exists_one(const Node& node, List items, Local& item);
  Value collect(const Node& node, List items, Local& item);

  std::span<const Callee> callees_;
  const Activation& activation_;
  const Clock& clock_;
  Budget& budget_;
  std::pmr::forward_list<Fetched> fetched_;
  const Local* locals_ = nullptr;
};

}  // namespace lockstep::expr
