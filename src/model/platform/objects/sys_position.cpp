#include "model/platform/system_objects.h"
#include "model/platform/system_row.h"

// A position, through which users hold permission sets. A trigger makes a row for each `position` item.
namespace lockstep::model::sys_position {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_position", "label": "Position", "sharingModel": "public_read_write", "systemFields": false,
  "fields": {
    "name": {"type": "text", "label": "Name", "required": true, "unique": "global", "maxLength": 255},
    "label": {"type": "text", "label": "Label", "required": true},
    "description": {"type": "textarea", "label": "Description"},
    "active": {"type": "boolean", "label": "Active", "required": true, "defaultValue": true},
    "managed_by": {"type": "text", "label": "Managed By", "readonly": true, "defaultValue": "admin"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_position (
  id {text} PRIMARY KEY,
  {stamps},
  name {text} NOT NULL UNIQUE,
  label {text},
  description {text},
  active {boolean} NOT NULL DEFAULT true,
  managed_by {text} NOT NULL DEFAULT 'admin'
){keyed})";

void check_write(const SystemRow& row) {
  if (!row.is_new() && row.changes("name")) deny_change("A position keeps its name, which its assignments hold.");
}

void check_delete(const SystemRow& row) {
  if (row.has_item("position", row.value("name")))
    deny_change("This position is a metadata item, so only /meta/position can delete it.");
}

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.in_catalog = true},
      .table = {{5, kTable}},
      .log = ChangeLogging{.address = "'position', @.id, ''", .same_key = "@.name = NEW.name"},
      .check_write = check_write,
      .check_delete = check_delete,
  };
}

}  // namespace lockstep::model::sys_position
