#include "model/automation/action.h"

#include "base/text.h"

namespace lockstep::model {
namespace {

ActionParam read_param(const DefinitionReader& definition) {
  ActionParam param{definition.text(definition.has("name") ? "name" : "field"), definition.text("field"),
                    definition.text("objectOverride"), definition.text("type")};
  if (definition.has("required")) param.required = definition.flag("required");
  param.multiple = definition.flag("multiple");
  for (const DefinitionReader& option : definition.children("options")) param.options.push_back(option["value"]);
  param.label = definition["label"].string();
  return param;
}

void read_description(const DefinitionReader& definition, Action& action) {
  const json::Value& ai = definition["ai"];
  action.label = definition["label"].is_string() ? definition["label"].string() : action.name;
  action.description = ai["description"].string();
  action.is_exposed = ai["exposed"].is_true() && !action.description.empty();
  action.is_for_record =
      action.patch || std::ranges::any_of(definition["locations"].array(), [](const json::Value& at) {
        return base::has_word("list_item record_header record_more record_related", at.string());
      });
  const bool looks_harmful = definition["mode"] == "delete" || definition["variant"] == "danger";
  action.needs_confirmation =
      ai["requiresConfirmation"].is_bool() ? ai["requiresConfirmation"].is_true() : looks_harmful;
}

}  // namespace

Action compile_action(const DefinitionReader& definition) {
  Action action{definition.text("name"), definition.text("objectName"),
                definition.has("type") ? definition.text("type") : "script",
                compile_script(definition, ScriptOwner::action)};
  if (definition.one_of("operation", "update") == "update") action.patch = definition.child("patch").members();
  for (const DefinitionReader& param : definition.children("params")) {
    if (!action.params) action.params.emplace();
    action.params->push_back(read_param(param));
  }
  action.required_permissions = definition.texts("requiredPermissions");
  action.names_permissions = definition.has("requiredPermissions");
  if (action.type == "flow") action.flow = definition.text("target");
  action.record_id_param = definition["recordIdParam"].string();
  read_description(definition, action);
  return action;
}

}  // namespace lockstep::model
