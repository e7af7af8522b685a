#include "flow/screen.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/error.h"
#include "base/text.h"
#include "flow/arithmetic.h"

namespace lockstep::flow {
namespace {

bool is_blank(const json::Value& value) {
  return value.is_null() || (value.is_string() && base::trim(value.string()).empty()) || value == json::Array();
}

[[noreturn]] void refuse_input(std::string_view name, std::string_view complaint) {
  throw Error(errors::kValidationError, fmt::format("The input '{}' {}.", name, complaint));
}

// Forms send any choice as text, so options are compared as text, and the option's own value is kept.
json::Value chosen_option(const json::Value& field, const json::Value& given) {
  for (const json::Value& option : field["options"].array()) {
    if (as_text(option["value"]) == as_text(given)) return option["value"];
  }
  refuse_input(field["name"].string(), "is not one of its options");
}

json::Value checked_input(const json::Value& field, const json::Value& given) {
  const std::string& name = field["name"].string();
  const std::string& type = field["type"].string();
  if (!field["options"].array().empty()) {
    if (!given.is_array() || base::has_word("select radio", type)) return chosen_option(field, given);
    json::Array chosen;
    for (const json::Value& member : given.array()) chosen.push_back(chosen_option(field, member));
    return chosen;
  }
  if (base::has_word("number integer currency percent", type)) {
    const auto number = base::Decimal::parse(given.is_number() ? given.number_text() : base::trim(given.string()));
    if (!number || (type == "integer" && number->decimals() > 0)) refuse_input(name, "must be a number");
    return json::Number{number->to_string()};
  }
  if (base::has_word("boolean checkbox toggle", type) && !given.is_bool()) refuse_input(name, "must be true or false");
  if (type == "date" && !base::parse_date(given.string())) refuse_input(name, "must be a date");
  if (type == "datetime" && !base::parse_instant(given.string())) refuse_input(name, "must be a date and a time");
  if (type == "time" && !base::parse_time(given.string())) refuse_input(name, "must be a time");
  if (base::has_word("text textarea email url phone password markdown html", type) && !given.is_string())
    refuse_input(name, "must be text");
  return given;
}

}  // namespace

json::Object describe_screen(const model::FlowNode& node, const Templates& templates) {
  const json::Object& config = node.config;
  json::Object screen{{"nodeId", node.id}, {"title", node.label}};
  const auto fill = [&](std::string_view key) {
    if (auto value = templates.fill(config[key]); value && !value->is_null()) screen.set(key, std::move(*value));
  };
  fill("title");
  fill("description");
  json::Array fields;
  if (config["objectName"].string().empty()) {
    for (const json::Value& declared : config["fields"].array()) {
      json::Object field = declared.object();
      field.set("required", declared["required"].is_true());
      field.erase("defaultValue");
      if (auto value = templates.fill(declared["defaultValue"]); value && !value->is_null())
        field.set("defaultValue", std::move(*value));
      fields.emplace_back(std::move(field));
    }
  } else {
    screen.set("kind", "object-form");
    screen.set("objectName", config["objectName"]);
    screen.set("mode", config["mode"] == "edit" ? "edit" : "create");
    fill("recordId");
    fill("defaults");
    if (!config["idVariable"].is_null()) screen.set("idVariable", config["idVariable"]);
  }
  screen.set("fields", std::move(fields));
  return screen;
}

bool is_answered(const model::FlowNode& node, const std::vector<std::string>& supplied, const Variables& variables) {
  const json::Array& fields = node.config["fields"].array();
  const auto is_supplied = [&](const json::Value& field) {
    return base::contains(supplied, field["name"].string()) && !is_blank(variables.values()[field["name"].string()]);
  };
  return !node.config["waitForInput"].is_true() && node.config["objectName"].string().empty() &&
         std::ranges::any_of(fields, is_supplied) && std::ranges::all_of(fields, [&](const json::Value& field) {
           return !field["required"].is_true() || is_supplied(field);
         });
}

json::Object accept_inputs(const model::FlowNode& node, json::Object inputs, const Variables& variables,
                           const expr::Clock& clock) {
  const json::Array& fields = node.config["fields"].array();
  if (fields.empty() || !node.config["objectName"].string().empty()) return inputs;

  json::Object accepted;
  json::Object visible = variables.values();
  for (const json::Member& input : inputs) {
    const auto field = std::ranges::find_if(fields, [&](const json::Value& one) { return one["name"] == input.key; });
    if (field == fields.end()) refuse_input(input.key, "is not a field of this screen");
    accepted.set(input.key, is_blank(input.value) ? input.value : checked_input(*field, input.value));
    visible.set(input.key, accepted[input.key]);
  }
  const Variables with_inputs(std::move(visible), variables.outputs());
  for (const json::Value& field : fields) {
    const std::string& name = field["name"].string();
    if (!field["required"].is_true() || !is_blank(accepted[name])) continue;
    const model::Expression* shown = node.expression(name);
    if (shown == nullptr || shown->program.evaluate(with_inputs, clock).value.is_true())
      refuse_input(name, "is required");
  }
  return accepted;
}

}  // namespace lockstep::flow
