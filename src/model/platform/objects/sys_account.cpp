#include "model/platform/system_objects.h"

// A way in which a user signs in. `password` holds a hash.
namespace lockstep::model::sys_account {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_account", "label": "Account", "sharingModel": "private", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "user_id": {"type": "user", "label": "User"},
    "provider_id": {"type": "text", "label": "Provider"},
    "account_id": {"type": "text", "label": "Account"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_account (
  id {text} PRIMARY KEY,
  {stamps},
  user_id {text} NOT NULL,
  provider_id {text} NOT NULL,
  account_id {text} NOT NULL,
  password {text},
  UNIQUE (user_id, provider_id)
){keyed})";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.user_field = "user_id"},
      .table = {{5, kTable}},
      .members = MemberRights{5, "allowRead"},
  };
}

}  // namespace lockstep::model::sys_account
