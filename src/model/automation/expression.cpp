#include "model/automation/expression.h"

#include "expr/parse.h"
#include "expr/source_error.h"

namespace lockstep::model {

ExpressionPtr compile_expression(const DefinitionReader& holder, std::string_view key, const expr::Scope* scope) {
  if (!holder.has(key)) return nullptr;
  const json::Value& written = holder[key];
  const json::Value& source = written["dialect"].string() == "cel" ? written["source"] : written;
  if (!source.is_string()) {
    holder.fail(key, "invalid_type", R"(Expected CEL: text, or {"dialect": "cel", "source": text}.)");
    return nullptr;
  }
  try {
    const expr::Tree tree = expr::parse(source.string());
    expr::Reads reads = scope != nullptr ? expr::check(tree, *scope) : expr::Reads();
    return std::make_shared<Expression>(Expression{tree, expr::Program(tree), std::move(reads)});
  } catch (const expr::SourceError& error) {
    holder.break_rule(holder.path_of(key), "expression-invalid", error.what());
    return nullptr;
  }
}

}  // namespace lockstep::model
