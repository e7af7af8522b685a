#pragma once

#include <optional>
#include <string_view>

#include "expr/function.h"
#include "expr/tree.h"

// What nodes refer to. The check and the evaluator both ask here, so that they agree.
namespace lockstep::expr {

inline bool is_call(const TreeNode& node) { return node.kind == Kind::call || node.kind == Kind::method; }

// Throws SourceError if there is no such function, or it takes another number of arguments.
const Function& function_for(const TreeNode& call);

// The literal regex of a call that `function_for` accepts, if it has one. Throws SourceError if it does not compile.
std::optional<Pattern> pattern_for(const TreeNode& call);

// The name in `variable.name`, `has(variable.name)` or `variable['name']`. The variable is the node's first child.
std::optional<std::string_view> field_named_by(const TreeNode& node);

}  // namespace lockstep::expr
