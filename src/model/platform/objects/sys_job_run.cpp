#include "model/platform/system_objects.h"

// One attempt of a job, or one run of a scheduled flow.
namespace lockstep::model::sys_job_run {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_job_run", "label": "Job Run", "pluralLabel": "Job Runs", "systemFields": false,
  "sharingModel": "public_read", "enable": {"apiMethods": ["get", "list"]}, "nameField": "job_name",
  "fields": {
    "job_name": {"type": "text", "label": "Job"},
    "status": {"type": "text", "label": "Status"},
    "started_at": {"type": "datetime", "label": "Started At"},
    "completed_at": {"type": "datetime", "label": "Completed At"},
    "duration_ms": {"type": "number", "label": "Duration in ms"},
    "attempt": {"type": "number", "label": "Attempt"},
    "trigger": {"type": "text", "label": "Trigger"},
    "error": {"type": "textarea", "label": "Error"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_job_run (
  id {text} PRIMARY KEY,
  {stamps},
  job_name {text} NOT NULL,
  status {text} NOT NULL,
  started_at {instant} NOT NULL,
  completed_at {instant},
  duration_ms {number},
  attempt {number},
  "trigger" {text},
  error {text}
))";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .table = {{6, kTable}, {6, "CREATE INDEX sys_job_run_job ON sys_job_run (job_name, started_at)"}},
  };
}

}  // namespace lockstep::model::sys_job_run
