#include "model/platform/system_objects.h"

// A user's place in the organization. Without one, the user has no working session.
namespace lockstep::model::sys_member {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_member", "label": "Member", "sharingModel": "public_read",
  "systemFields": {"audit": false}, "ownership": "none", "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "user_id": {"type": "user", "label": "User"},
    "role": {"type": "text", "label": "Role"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_member (
  id {text} PRIMARY KEY,
  {stamps},
  organization_id {text} NOT NULL,
  user_id {text} NOT NULL,
  role {text} NOT NULL DEFAULT 'member',
  UNIQUE (user_id, organization_id)
){keyed})";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .table = {{5, kTable}},
      .log = ChangeLogging{.address = "'user', @.user_id, ''"},
      .members = MemberRights{5, "allowRead"},
  };
}

}  // namespace lockstep::model::sys_member
