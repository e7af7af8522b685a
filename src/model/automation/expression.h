#pragma once

#include <memory>

#include "expr/check.h"
#include "expr/program.h"
#include "model/validation/issue.h"

namespace lockstep::model {

// A CEL expression in a definition.
struct Expression {
  expr::Tree tree;
  expr::Program program;
  expr::Reads reads;
};

using ExpressionPtr = std::shared_ptr<const Expression>;

// Reads the text, or the {"dialect": "cel", "source": …}, under a key. Null if the key is absent, or after adding an
// issue with the line and the column, which a draft may hold. Without a scope, variables and fields are not checked.
ExpressionPtr compile_expression(const DefinitionReader& holder, std::string_view key, const expr::Scope* scope);

// Whether a value is written as an expression, in a place where text would be a literal.
inline bool is_expression(const json::Value& value) { return value["dialect"].is_string(); }

}  // namespace lockstep::model
