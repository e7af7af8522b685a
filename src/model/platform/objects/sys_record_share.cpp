#include "model/platform/system_objects.h"

// One record, shared with one user. Shares are joined in SQL, so no replica caches them.
namespace lockstep::model::sys_record_share {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_record_share", "label": "Record Share", "sharingModel": "public_read", "systemFields": false,
  "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "object_name": {"type": "text", "label": "Object"},
    "record_id": {"type": "text", "label": "Record"},
    "recipient_type": {"type": "text", "label": "Recipient Type"},
    "recipient_id": {"type": "user", "label": "Recipient"},
    "access_level": {"type": "text", "label": "Access Level"},
    "granted_by": {"type": "user", "label": "Granted By"},
    "reason": {"type": "textarea", "label": "Reason"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_record_share (
  id {text} PRIMARY KEY,
  {stamps},
  object_name {text} NOT NULL,
  record_id {text} NOT NULL,
  recipient_type {text} NOT NULL DEFAULT 'user',
  recipient_id {text} NOT NULL,
  access_level {text} NOT NULL DEFAULT 'read',
  granted_by {text},
  reason {text},
  UNIQUE (object_name, record_id, recipient_id)
){keyed})";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .traits = {.belongs_to_record = true},
      .table = {{5, kTable},
                {5, "CREATE INDEX sys_record_share_recipient ON sys_record_share (recipient_id, object_name)"}},
  };
}

}  // namespace lockstep::model::sys_record_share
