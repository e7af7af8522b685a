#pragma once

#include "model/automation/script.h"

namespace lockstep::model {

struct ActionParam {
  std::string name;
  std::string field;   // If not empty, the field that it takes its type and options from.
  std::string object;  // If not empty, whose field that is.
  std::string type;
  std::optional<bool> required;
  bool multiple = false;
  json::Array options;
  std::string label;
};

struct Action {
  std::string name;
  std::string object;  // Empty unless it says so itself.
  std::string type;    // Only `script` and `flow` run on the server.
  std::optional<Script> script;
  std::optional<json::Object> patch;  // In place of a script.
  std::optional<std::vector<ActionParam>> params;
  std::vector<std::string> required_permissions;
  bool names_permissions = false;  // Whether it has the key `requiredPermissions`, if only with an empty list.

  // What API documents and agents are told.
  std::string label;
  std::string description;
  bool is_exposed = false;  // Whether agents may run it.
  bool is_for_record = false;
  bool needs_confirmation = false;

  // Of a flow action.
  std::string flow;
  std::string record_id_param;
};

Action compile_action(const DefinitionReader& definition);

}  // namespace lockstep::model
