#include "model/platform/system_objects.h"

// A run of a flow. The last four columns of its table are not fields: they hold what an unfinished run needs to go on.
namespace lockstep::model::sys_automation_run {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_automation_run", "label": "Flow Run", "pluralLabel": "Flow Runs", "systemFields": false,
  "sharingModel": "public_read", "enable": {"apiMethods": ["get", "list"]}, "nameField": "flow_name",
  "fields": {
    "flow_name": {"type": "text", "label": "Flow"},
    "flow_version": {"type": "number", "label": "Version"},
    "status": {"type": "text", "label": "Status"},
    "node_id": {"type": "text", "label": "Node"},
    "node_type": {"type": "text", "label": "Node Type"},
    "correlation": {"type": "text", "label": "Waits For"},
    "user_id": {"type": "user", "label": "User"},
    "trigger_type": {"type": "text", "label": "Trigger"},
    "trigger_object": {"type": "text", "label": "Object"},
    "trigger_record_id": {"type": "text", "label": "Record"},
    "started_at": {"type": "datetime", "label": "Started At"},
    "finished_at": {"type": "datetime", "label": "Finished At"},
    "duration_ms": {"type": "number", "label": "Duration in ms"},
    "error": {"type": "textarea", "label": "Error"},
    "selected_count": {"type": "number", "label": "Rows Read"},
    "acted_count": {"type": "number", "label": "Rows Written"},
    "skipped_count": {"type": "number", "label": "Skipped Steps"},
    "unmeasured_count": {"type": "number", "label": "Outside Calls"},
    "variables_json": {"type": "textarea", "label": "Variables"},
    "context_json": {"type": "textarea", "label": "Context"},
    "screen_json": {"type": "textarea", "label": "Screen"},
    "steps_json": {"type": "textarea", "label": "Steps"},
    "summary_json": {"type": "textarea", "label": "Summary"},
    "output_json": {"type": "textarea", "label": "Output"},
    "flow_hash": {"type": "text", "label": "Definition", "hidden": true}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_automation_run (
  id {text} PRIMARY KEY,
  {stamps},
  flow_name {text} NOT NULL,
  flow_version {number},
  status {text} NOT NULL,
  node_id {text},
  node_type {text},
  correlation {text},
  user_id {text},
  trigger_type {text},
  trigger_object {text},
  trigger_record_id {text},
  started_at {instant} NOT NULL,
  finished_at {instant},
  duration_ms {number},
  error {text},
  selected_count {number},
  acted_count {number},
  skipped_count {number},
  unmeasured_count {number},
  variables_json {text},
  context_json {text},
  screen_json {text},
  steps_json {text},
  summary_json {text},
  output_json {text},
  flow_hash {text},
  root_id {text},
  revision {text},
  state {text},
  last_pause {text}
))";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .table = {{6, kTable},
                {6, "CREATE INDEX sys_automation_run_flow ON sys_automation_run (flow_name, started_at)"},
                {6, "CREATE INDEX sys_automation_run_root ON sys_automation_run (root_id) WHERE root_id IS NOT NULL"}},
  };
}

}  // namespace lockstep::model::sys_automation_run
