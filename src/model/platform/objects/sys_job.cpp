#include "model/platform/system_objects.h"

// The schedule of a job or of a flow, and how its runs have gone. Its id is its name.
namespace lockstep::model::sys_job {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_job", "label": "Job", "pluralLabel": "Jobs", "systemFields": false,
  "sharingModel": "public_read", "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "name": {"type": "text", "label": "Name"},
    "schedule_type": {"type": "text", "label": "Schedule Type"},
    "schedule_expression": {"type": "text", "label": "Schedule"},
    "timezone": {"type": "text", "label": "Time Zone"},
    "active": {"type": "boolean", "label": "Active"},
    "last_due_at": {"type": "datetime", "label": "Last Due"},
    "last_run_at": {"type": "datetime", "label": "Last Run"},
    "last_status": {"type": "text", "label": "Last Status"},
    "last_error": {"type": "textarea", "label": "Last Error"},
    "run_count": {"type": "number", "label": "Runs"},
    "failure_count": {"type": "number", "label": "Failures"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_job (
  id {text} PRIMARY KEY,
  {stamps},
  name {text} NOT NULL,
  schedule_type {text},
  schedule_expression {text},
  timezone {text},
  active {boolean} NOT NULL,
  last_due_at {instant},
  last_run_at {instant},
  last_status {text},
  last_error {text},
  run_count {number} NOT NULL DEFAULT 0,
  failure_count {number} NOT NULL DEFAULT 0
))";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .table = {{6, kTable}},
  };
}

}  // namespace lockstep::model::sys_job
