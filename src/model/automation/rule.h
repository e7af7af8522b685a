#pragma once

#include <map>

#include "expr/pattern.h"
#include "model/automation/expression.h"
#include "model/validation/json_schema.h"

namespace lockstep::model {

// A validation rule that can refuse a write. Warnings and inactive rules are checked when saved, and then left out.
struct Rule {
  enum class Type { condition, state_machine, format, json_schema, conditional };

  Type type = Type::condition;
  std::string name;
  std::string message;
  std::string field;  // Empty if it is about the record as a whole.
  std::int64_t priority = 100;
  bool on_insert = true;
  bool on_update = true;

  ExpressionPtr condition;  // It refuses when true, or chooses the branch of a conditional.

  std::optional<std::vector<std::string>> initial_states;
  std::map<std::string, std::vector<std::string>> transitions;

  std::optional<expr::Pattern> pattern;
  std::string format;  // Empty, or email, url, phone or json.

  std::shared_ptr<const JsonSchema> schema;

  std::shared_ptr<const Rule> then;
  std::shared_ptr<const Rule> otherwise;
};

// An object's `validations`, by rising priority. `scope` has the object's fields.
std::vector<Rule> compile_rules(const DefinitionReader& definition, const expr::Scope& scope);

// The states to which an update may take the field from `from`, on some record. Nothing if no state machine says.
std::optional<std::vector<std::string>> next_states(const std::vector<Rule>& rules, std::string_view field,
                                                    const std::string& from);

}  // namespace lockstep::model
