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
  CelValue evaluate(const TreeNode& node);

 private:
  struct Local {
    std::string_view name;
    CelValue value;
    const Local* outer;
  };

  struct Fetched {
    std::string_view variable;
    std::optional<std::string_view> field;
    std::optional<json::Value> source;
    CelValue value;
  };

  CelValue dispatch(const TreeNode& node);
  const CelValue* fetch(std::string_view variable, std::optional<std::string_view> field);
  CelValue local(const TreeNode& node);
  CelValue select(const TreeNode& node);
  CelValue binary(const TreeNode& node);
  CelValue list(const TreeNode& node);
  CelValue map(const TreeNode& node);
  CelValue call(const TreeNode& node);
  CelValue test(const TreeNode& node);
  CelValue macro(const TreeNode& node);
  CelValue exists_one(const TreeNode& node, List items, Local& item);
  CelValue collect(const TreeNode& node, List items, Local& item);

  std::span<const Callee> callees_;
  const Activation& activation_;
  const Clock& clock_;
  Budget& budget_;
  std::pmr::forward_list<Fetched> fetched_;
  const Local* locals_ = nullptr;
};

}  // namespace lockstep::expr
