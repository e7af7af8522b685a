#include "model/action.h"

namespace lockstep::model {
namespace {

ActionParam read_param(const Reader& definition) {
  ActionParam param{definition.text(definition.has("name") ? "name" : "field"), definition.text("field"),
                    definition.text("objectOverride"), definition.text("type")};
  if (definition.has("required")) param.required = definition.flag("required");
  param.multiple = definition.flag("multiple");
  for (const Reader& option : definition.children("options")) param.options.push_back(option["value"]);
  return param;
}

}  // namespace

Action compile_action(const Reader& definition) {
  Action action{definition.text("name"), definition.text("objectName"),
                definition.has("type") ? definition.text("type") : "script", compile_script(definition)};
  if (definition.one_of("operation", "update") == "update") action.patch = definition.child("patch").members();
  for (const Reader& param : definition.children("params")) {
    if (!action.params) action.params.emplace();
    action.params->push_back(read_param(param));
  }
  action.required_permissions = definition.texts("requiredPermissions");
  return action;
}

}  // namespace lockstep::model
