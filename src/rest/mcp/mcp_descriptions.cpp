#include "rest/mcp/mcp_descriptions.h"

#include <set>

#include <fmt/core.h>

#include "expr/check.h"
#include "expr/function.h"
#include "expr/parse.h"
#include "model/objects/object_logic.h"
#include "plan/read.h"
#include "rest/openapi/value_schema.h"

namespace lockstep::rest::mcp {
namespace {

using engine::ActionSurface;
using engine::ObjectSurface;

ObjectSurface require_offer(const plan::Context& context, std::string_view name) {
  const ObjectSurface offer = engine::surface_of(context, plan::find_object(context, name));
  if (offer.is_empty()) plan::deny(fmt::format("The API offers you nothing of '{}'.", name));
  return offer;
}

json::Object describe_field(const plan::Context& context, const ObjectSurface& offer, const model::FieldSchema& field,
                            const json::Value& authored) {
  const bool is_writable = (offer.creates && engine::takes_value(context, *offer.object, field, false)) ||
                           (offer.updates && engine::takes_value(context, *offer.object, field, true));
  json::Object described{{"name", field.name},
                         {"type", field.type->name},
                         {"label", field.label},
                         {"required", field.required},
                         {"readonly", !is_writable}};
  if (authored["description"].is_string()) described.set("description", authored["description"]);
  if (field.storage == model::Storage::list) described.set("multiple", true);
  if (field.default_value.kind != model::Default::Kind::none) described.set("hasDefault", true);
  if (field.is_reference()) described.set("reference", field.reference);
  json::Array options;
  for (const model::Option& option : field.options)
    options.emplace_back(json::Object{{"value", option.value}, {"label", option.label}});
  if (!options.empty()) described.set("options", std::move(options));
  return described;
}

json::Array function_names() {
  std::set<std::string_view> names{"has"};
  for (const auto& part : {expr::scalar_functions(), expr::text_functions(), expr::time_functions()}) {
    for (const expr::Function& function : part) {
      if (function.form == expr::Kind::call) names.insert(function.name);
    }
  }
  return json::array_of(names);
}

std::vector<ActionSurface> exposed_actions(const plan::Context& context) {
  std::vector<ActionSurface> offers = engine::known_actions(context);
  std::erase_if(offers,
                [](const ActionSurface& offer) { return !offer.action->is_exposed || is_system_object(offer.object); });
  return offers;
}

json::Object describe_action(const ActionSurface& offer) {
  const model::Action& action = *offer.action;
  json::Array params;
  for (const model::ActionParam& param : offer.params) {
    json::Object described{{"name", param.name}, {"required", param.required == true}};
    for (const auto& [keyword, value] : param_schema(param)) {
      if (keyword != "required") described.set(keyword, value);
    }
    if (!param.label.empty()) described.set("description", param.label);
    params.emplace_back(std::move(described));
  }
  return {{"name", action.name},
          {"objectName", offer.object},
          {"label", action.label},
          {"description", action.description},
          {"type", action.type},
          {"requiresRecord", action.is_for_record},
          {"requiresConfirmation", action.needs_confirmation},
          {"params", params}};
}

}  // namespace

json::Object list_objects(const plan::Context& context) {
  json::Array objects;
  for (const ObjectSurface& offer : engine::object_surfaces(context)) {
    const model::ObjectSchema& object = *offer.object;
    if (is_system_object(object.name)) continue;
    objects.emplace_back(json::Object{{"name", object.name},
                                      {"label", object.label},
                                      {"fieldCount", plan::readable_shape(context, object).columns.size()}});
  }
  return {{"objects", objects}, {"totalCount", objects.size()}};
}

json::Object describe_object(const plan::Context& context, std::string_view name) {
  const ObjectSurface offer = require_offer(context, name);
  const json::Value definition = engine::definition_of(context, *offer.object);
  json::Array fields;
  for (const plan::Column& column : plan::readable_shape(context, *offer.object).columns)
    fields.emplace_back(describe_field(context, offer, *column.field, definition["fields"][column.field->name]));
  json::Object described{{"name", name}, {"label", offer.object->label}};
  if (definition["description"].is_string()) described.set("description", definition["description"]);
  described.set("fields", std::move(fields));
  described.set("enableFeatures", definition["enable"].object());
  return described;
}

json::Object validate_expression(const plan::Context& context, std::string_view object, const std::string& source,
                                 std::string_view site) {
  const model::ObjectSchema& found = *require_offer(context, object).object;
  expr::Scope scope = model::write_scope(found);
  if (site == "formula") {
    scope.variables = model::user_scope().variables;
    scope.variables.emplace_back("record");
  }
  std::erase_if(scope.fields,
                [&](const std::string& name) { return !context.caller.may_read(found, *found.find(name)); });
  json::Array errors;
  try {
    expr::check(expr::parse(source), scope);
  } catch (const expr::SourceError& error) {
    errors.emplace_back(json::Object{{"source", source}, {"message", error.what()}});
  }
  const json::Object in_scope{{"roots", json::array_of(scope.variables)},
                              {"fields", json::array_of(scope.fields)},
                              {"functions", function_names()}};
  return {{"ok", errors.empty()}, {"errors", errors}, {"warnings", json::Array()}, {"inScope", in_scope}};
}

json::Object list_actions(const plan::Context& context) {
  json::Array actions;
  for (const ActionSurface& offer : exposed_actions(context)) {
    if (engine::may_run(context, offer)) actions.emplace_back(describe_action(offer));
  }
  return {{"actions", actions}, {"totalCount", actions.size()}};
}

std::string object_of_action(const plan::Context& context, std::string_view action, std::string_view object) {
  std::vector<std::string> objects;
  for (const ActionSurface& offer : exposed_actions(context)) {
    if (offer.action->name == action && (object.empty() || object == offer.object)) objects.push_back(offer.object);
  }
  if (objects.empty()) {
    throw Error(errors::kResourceNotFound,
                fmt::format("No action '{}' is exposed to you. list_actions names those that are.", action));
  }
  if (objects.size() > 1) {
    throw Error(errors::kValidationError, fmt::format("Several objects have an action '{}'. Give objectName: {}.",
                                                      action, base::join(objects, " or ")));
  }
  return objects.front();
}

}  // namespace lockstep::rest::mcp
