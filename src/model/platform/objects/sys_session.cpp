#include "model/platform/system_objects.h"

// A sign-in. `token` holds the digest of its token.
namespace lockstep::model::sys_session {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_session", "label": "Session", "sharingModel": "private", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "user_id": {"type": "user", "label": "User"},
    "expires_at": {"type": "datetime", "label": "Expires At"},
    "active_organization_id": {"type": "lookup", "label": "Active Organization", "reference": "sys_organization"},
    "ip_address": {"type": "text", "label": "IP Address"},
    "user_agent": {"type": "textarea", "label": "User Agent"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_session (
  id {text} PRIMARY KEY,
  {stamps},
  user_id {text} NOT NULL,
  token {text} NOT NULL UNIQUE,
  expires_at {instant} NOT NULL,
  active_organization_id {text},
  ip_address {text},
  user_agent {text}
){keyed})";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.user_field = "user_id"},
      .table = {{5, kTable}, {5, "CREATE INDEX sys_session_user ON sys_session (user_id)"}},
      // Extending a session needs no entry: a replica reloads one that looks expired.
      .log = ChangeLogging{.address = "'session', @.user_id, @.id",
                           .same_key = "@.token = NEW.token",
                           .logs_inserts = false,
                           .cached = "id user_id token active_organization_id",
                           .expiry = "expires_at"},
      .members = MemberRights{5, "allowRead"},
  };
}

}  // namespace lockstep::model::sys_session
