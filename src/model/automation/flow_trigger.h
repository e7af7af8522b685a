#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/automation/expression.h"
#include "model/automation/schedule.h"

namespace lockstep::model {

enum class RecordOperation { create, update, remove };

enum class TriggerKind { manual, record_change, time_relative, schedule, api };

std::string_view name_of(TriggerKind kind);

// The rows that a time-relative flow is for: those whose date is so many days from today.
struct DateWindow {
  std::string field;
  std::vector<std::pair<std::int64_t, std::int64_t>> days;  // Ranges, with both of their ends.
  json::Value filter;
  std::optional<std::int64_t> most_records;  // For one tick.
};

// What starts a flow.
struct FlowTrigger {
  TriggerKind kind = TriggerKind::manual;
  ExpressionPtr condition;
  std::string object;  // For a record change or a date.

  std::string event;  // As it is written: record-after-write.
  std::vector<RecordOperation> operations;
  bool is_before = false;
  std::vector<std::string> expand;

  std::optional<Schedule> schedule;
  DateWindow window;

  std::string hook_id;
  std::string secret;
};

// From the `config` of the start node of a flow of this type.
FlowTrigger compile_trigger(const DefinitionReader& config, std::string_view flow_type, Issues& issues);

}  // namespace lockstep::model
