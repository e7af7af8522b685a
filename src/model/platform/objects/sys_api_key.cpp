#include "model/platform/system_objects.h"
#include "model/platform/system_row.h"

// A key that acts as its user. `key` holds its digest.
namespace lockstep::model::sys_api_key {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_api_key", "label": "API Key", "sharingModel": "private", "systemFields": false,
  "enable": {"apiMethods": ["get", "list", "update"]},
  "fields": {
    "name": {"type": "text", "label": "Name"},
    "prefix": {"type": "text", "label": "Prefix"},
    "user_id": {"type": "user", "label": "User"},
    "expires_at": {"type": "datetime", "label": "Expires At"},
    "revoked": {"type": "boolean", "label": "Revoked", "required": true},
    "last_used_at": {"type": "datetime", "label": "Last Used"},
    "active_organization_id": {"type": "lookup", "label": "Active Organization", "reference": "sys_organization"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_api_key (
  id {text} PRIMARY KEY,
  {stamps},
  user_id {text} NOT NULL,
  key {text} NOT NULL UNIQUE,
  name {text},
  prefix {text},
  expires_at {instant},
  revoked {boolean} NOT NULL DEFAULT false,
  last_used_at {instant},
  active_organization_id {text}
){keyed})";

void check_write(const SystemRow& row) {
  if (row.changes("revoked") && row.value("revoked") != "1")
    deny_change("A revoked key stays revoked. Make a new one.");
}

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.user_field = "user_id", .updatable = "revoked"},
      .table = {{5, kTable}, {5, "CREATE INDEX sys_api_key_user ON sys_api_key (user_id)"}},
      .log = ChangeLogging{.address = "'session', @.user_id, @.id",
                           .same_key = "@.key = NEW.key",
                           .logs_inserts = false,
                           .cached = "id user_id key revoked expires_at active_organization_id"},
      .members = MemberRights{5, "allowRead allowEdit"},
      .check_write = check_write,
  };
}

}  // namespace lockstep::model::sys_api_key
