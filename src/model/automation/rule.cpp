#include "model/automation/rule.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::model {
namespace {

void require_field(const DefinitionReader& definition, std::string_view key, const std::string& name,
                   const expr::Scope& scope) {
  if (base::contains(scope.fields, name)) return;
  definition.break_rule(definition.path_of(key), "rule-field-unknown",
                        fmt::format("'{}' is not a field of this object.", name));
}

void read_states(const DefinitionReader& definition, Rule& rule) {
  if (definition.has("initialStates")) rule.initial_states = definition.texts("initialStates");
  const DefinitionReader transitions = definition.child("transitions");
  for (const json::Member& from : transitions.members()) rule.transitions[from.key] = transitions.texts(from.key);
}

// `build` throws std::invalid_argument.
template <typename Build>
void read_checked(const DefinitionReader& definition, std::string_view key, Build build) {
  try {
    if (definition.has(key)) build(definition[key]);
  } catch (const std::invalid_argument& error) {
    definition.break_rule(definition.path_of(key), "rule-invalid", fmt::format("It cannot be used: {}.", error.what()));
  }
}

std::optional<Rule> compile_rule(const DefinitionReader& definition, const expr::Scope& scope) {
  Rule rule{.name = definition.text("name"), .message = definition.text("message")};
  rule.priority = definition.count("priority").value_or(rule.priority);
  if (definition.has("events")) {
    rule.on_insert = base::contains(definition.texts("events"), "insert");
    rule.on_update = base::contains(definition.texts("events"), "update");
  }
  definition.require("type");
  const std::string type = definition.one_of("type", "script cross_field state_machine format json_schema conditional");
  if (type == "conditional") {
    rule.type = Rule::Type::conditional;
    definition.require("when");
    rule.condition = compile_expression(definition, "when", &scope);
    for (const auto& [key, branch] : {std::pair("then", &rule.then), std::pair("otherwise", &rule.otherwise)}) {
      std::optional<Rule> inner = definition.has(key) ? compile_rule(definition.child(key), scope) : std::nullopt;
      if (inner) *branch = std::make_shared<Rule>(std::move(*inner));
    }
  } else if (type == "script" || type == "cross_field") {
    definition.require("condition");
    rule.condition = compile_expression(definition, "condition", &scope);
    for (const std::string& name : definition.texts("fields")) {
      require_field(definition, "fields", name, scope);
      if (rule.field.empty()) rule.field = name;
    }
  } else {
    rule.type = type == "format"        ? Rule::Type::format
                : type == "json_schema" ? Rule::Type::json_schema
                                        : Rule::Type::state_machine;
    rule.field = definition.text("field");
    require_field(definition, "field", rule.field, scope);
    read_states(definition, rule);
    rule.format = definition.one_of("format", "email url phone json");
    read_checked(definition, "regex", [&](const json::Value& regex) { rule.pattern.emplace(regex.string()); });
    if (rule.type == Rule::Type::json_schema) definition.require("schema");
    read_checked(definition, "schema", [&](const json::Value& schema) {
      rule.schema = std::make_shared<JsonSchema>(schema, JsonSchema::Reading::standard);
    });
  }
  const bool can_refuse =
      definition.flag("active", true) && !base::has_word("warning info", definition.text("severity"));
  return can_refuse ? std::optional(std::move(rule)) : std::nullopt;
}

// What one rule lets a state become.
struct Moves {
  std::vector<std::string> states;
  bool binds_all_records = true;

  void add(const Moves& other) {
    for (const std::string& state : other.states) {
      if (!base::contains(states, state)) states.push_back(state);
    }
  }
};

std::optional<Moves> moves_of(const Rule* rule, std::string_view field, const std::string& from) {
  if (rule == nullptr || !rule->on_update) return std::nullopt;
  if (rule->type == Rule::Type::conditional) {
    std::optional<Moves> then = moves_of(rule->then.get(), field, from);
    const std::optional<Moves> otherwise = moves_of(rule->otherwise.get(), field, from);
    if (!then && !otherwise) return std::nullopt;
    if (!then || !otherwise) return Moves{then ? then->states : otherwise.value().states, false};
    then->add(*otherwise);
    then->binds_all_records = then->binds_all_records && otherwise->binds_all_records;
    return then;
  }
  const auto listed = rule->transitions.find(from);
  if (rule->field != field || listed == rule->transitions.end()) return std::nullopt;
  return Moves{listed->second};
}

}  // namespace

std::vector<Rule> compile_rules(const DefinitionReader& definition, const expr::Scope& scope) {
  std::vector<Rule> rules;
  for (const DefinitionReader& entry : definition.children("validations")) {
    if (std::optional<Rule> rule = compile_rule(entry, scope)) rules.push_back(std::move(*rule));
  }
  std::ranges::stable_sort(rules, {}, &Rule::priority);
  return rules;
}

// A move must pass every rule that binds all records. Rules that bind only some are taken as alternatives.
std::optional<std::vector<std::string>> next_states(const std::vector<Rule>& rules, std::string_view field,
                                                    const std::string& from) {
  std::optional<Moves> for_all;
  std::optional<Moves> for_some;
  for (const Rule& rule : rules) {
    const std::optional<Moves> moves = moves_of(&rule, field, from);
    if (!moves) continue;
    std::optional<Moves>& known = moves->binds_all_records ? for_all : for_some;
    if (!known) {
      known = moves;
    } else if (moves->binds_all_records) {
      std::erase_if(known->states, [&](const std::string& state) { return !base::contains(moves->states, state); });
    } else {
      known->add(*moves);
    }
  }
  if (for_all) return for_all->states;
  return for_some ? std::optional(for_some->states) : std::nullopt;
}

}  // namespace lockstep::model
