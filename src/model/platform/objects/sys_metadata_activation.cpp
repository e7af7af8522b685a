#include "model/platform/system_objects.h"

// The switch of a metadata item, such as an action.
namespace lockstep::model::sys_metadata_activation {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_metadata_activation", "label": "Activation", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "metadata_type": {"type": "text", "label": "Type"},
    "name": {"type": "text", "label": "Name"},
    "package_id": {"type": "text", "label": "Package"},
    "active": {"type": "boolean", "label": "Active"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_metadata_activation (
  id {text} PRIMARY KEY,
  {stamps},
  metadata_type {text} NOT NULL,
  name {text} NOT NULL,
  package_id {text},
  active {boolean} NOT NULL DEFAULT true,
  UNIQUE (metadata_type, name)
){keyed})";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.in_catalog = true},
      .table = {{5, kTable}},
      .log = ChangeLogging{.address = "'switches', '', ''"},
  };
}

}  // namespace lockstep::model::sys_metadata_activation
