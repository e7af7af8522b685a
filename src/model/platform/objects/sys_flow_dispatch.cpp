#include "model/platform/system_objects.h"

// A due time of a scheduled flow that has fired.
namespace lockstep::model::sys_flow_dispatch {
namespace {

constexpr std::string_view kDefinition = R"({
  "name": "sys_flow_dispatch", "label": "Flow Dispatch", "pluralLabel": "Flow Dispatches", "systemFields": false,
  "sharingModel": "public_read", "enable": {"apiMethods": ["get", "list"]},
  "fields": {
    "dispatched_at": {"type": "datetime", "label": "Dispatched At"},
    "outcome": {"type": "text", "label": "Outcome"},
    "settled_at": {"type": "datetime", "label": "Settled At"}}})";

constexpr std::string_view kTable = R"(CREATE TABLE sys_flow_dispatch (
  id {text} PRIMARY KEY,
  {stamps},
  dispatched_at {instant} NOT NULL,
  outcome {text},
  settled_at {instant}
))";

}  // namespace

SystemObject describe() {
  return {
      .definition = kDefinition,
      .table = {{6, kTable}, {6, "CREATE INDEX sys_flow_dispatch_age ON sys_flow_dispatch (dispatched_at)"}},
  };
}

}  // namespace lockstep::model::sys_flow_dispatch
