#include "model/platform/system_objects.h"

// The installation's one organization.
namespace lockstep::model::sys_organization {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_organization", "label": "Organization", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list", "update"]},
  "fields": {
    "name": {"type": "text", "label": "Name", "required": true, "maxLength": 255},
    "slug": {"type": "text", "label": "Slug", "required": true, "unique": "global", "maxLength": 255},
    "logo": {"type": "url", "label": "Logo"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_organization (
  id {text} PRIMARY KEY,
  {stamps},
  name {text} NOT NULL,
  slug {text} NOT NULL UNIQUE,
  logo {text}
){keyed})";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.updatable = "name slug logo"},
      .table = {{5, kTable}},
      .members = MemberRights{5, "allowRead"},
  };
}

}  // namespace lockstep::model::sys_organization
