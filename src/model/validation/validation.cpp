#include "model/validation/validation.h"

#include <fmt/core.h>

#include "model/access/permission_set.h"
#include "model/automation/action.h"
#include "model/automation/hook.h"
#include "model/objects/object.h"
#include "model/validation/refinements.h"
#include "model/validation/schemas.h"

namespace lockstep::model {
namespace {

// For a list that has no view item, the console saves the order and the layout alone, under a plain name.
json::Object as_whole_view(json::Object settings) {
  settings.set("name", "object.list");
  settings.set("viewKind", "list");
  settings.set("config", json::Object{{"type", "grid"}, {"columns", json::Array()}});
  return settings;
}

}  // namespace

Issues validate_item(std::string_view type, std::string_view name, const json::Value& body) {
  if (!body.is_object()) return {{"", "invalid_type", "Expected an object."}};
  if (!json::is_storable(body)) return {{"", "custom", "The item holds a NUL character."}};

  Issues issues;
  const bool is_bare_view = type == "view" && body["config"].is_null();
  if (is_bare_view && body["_isOverride"].is_true()) {
    check_schema(type, as_whole_view(body.object()), "", issues);
  } else {
    check_schema(is_bare_view && body["viewKind"].is_null() ? "view.container" : type, body, "", issues);
  }
  const DefinitionReader definition(body, "", issues);
  if (body["name"].is_string() && body["name"].string() != name) {
    definition.fail("name", "custom", fmt::format("The name in the body must be '{}'.", name));
  }
  if (!issues.empty()) return issues;

  // What no schema says.
  if (type == "object") compile_object(body, issues);
  if (type == "permission") compile_permission_set(body, issues);
  if (type == "hook") compile_hook(body, issues);
  if (type == "action") compile_action(definition);
  check_refinements(type, body, issues);
  return issues;
}

}  // namespace lockstep::model
