#include "model/platform/system_objects.h"

// Something that people were told of. Its recipients share its id.
namespace lockstep::model::sys_notification {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_notification", "label": "Notification", "pluralLabel": "Notifications", "systemFields": false,
  "sharingModel": "public_read", "enable": {"apiMethods": ["get", "list"]}, "nameField": "topic",
  "fields": {
    "topic": {"type": "text", "label": "Topic"},
    "payload": {"type": "json", "label": "Payload"},
    "severity": {"type": "text", "label": "Severity"},
    "dedup_key": {"type": "text", "label": "Key"},
    "source_object": {"type": "text", "label": "Object"},
    "source_id": {"type": "text", "label": "Record"},
    "actor_id": {"type": "text", "label": "Actor"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_notification (
  id {text} PRIMARY KEY,
  {stamps},
  topic {text} NOT NULL,
  payload {json},
  severity {text},
  dedup_key {text},
  source_object {text},
  source_id {text},
  actor_id {text}
))";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .table = {{6, kTable}, {6, "CREATE INDEX sys_notification_age ON sys_notification (created_at)"}},
  };
}

}  // namespace lockstep::model::sys_notification
