#include "model/platform/system_objects.h"

// The saved value of a setting, in one scope.
namespace lockstep::model::sys_setting {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_setting", "label": "Setting", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "namespace": {"type": "text", "label": "Namespace"},
    "key": {"type": "text", "label": "Key"},
    "scope": {"type": "text", "label": "Scope"},
    "user_id": {"type": "user", "label": "User"},
    "value": {"type": "json", "label": "Value"},
    "locked": {"type": "boolean", "label": "Locked"},
    "encrypted": {"type": "boolean", "label": "Encrypted"},
    "updated_by": {"type": "user", "label": "Last Modified By"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_setting (
  id {text} PRIMARY KEY,
  {stamps},
  updated_by {text},
  namespace {text} NOT NULL,
  key {text} NOT NULL,
  scope {text} NOT NULL,
  user_id {text},
  value {json},
  locked {boolean} NOT NULL DEFAULT false,
  encrypted {boolean} NOT NULL DEFAULT false
){keyed})";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.in_catalog = true},
      .table =
          {{5, kTable},
           {5, "CREATE UNIQUE INDEX sys_setting_key ON sys_setting (namespace, key, scope, (coalesce(user_id, '')))"}},
      .log = ChangeLogging{.address = "'switches', '', ''"},
  };
}

}  // namespace lockstep::model::sys_setting
