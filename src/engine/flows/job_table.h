#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/queue/pruning.h"
#include "flow/state.h"
#include "model/automation/schedule.h"

// The statements of sys_job, sys_job_run and sys_flow_dispatch, which tell how schedules stand and have gone.
namespace lockstep::engine::job_table {

// A flow's schedule has this before the flow's name. A job's has the job's own.
inline constexpr std::string_view kFlowPrefix = "flow-schedule:";

// A schedule's standing task has this before the schedule's name, as its id.
inline constexpr std::string_view kTaskPrefix = "schedule:";

struct JobRow {
  std::string name;
  std::string type;
  std::string expression;
  std::string zone_name;
  bool is_active = false;
  std::optional<base::Instant> last_due;
  bool has_task = false;

  bool has(const model::Schedule& schedule) const {
    return type == schedule.type && expression == schedule.expression && zone_name == schedule.zone_name;
  }
};

sql::Statement select_all();
JobRow read(const store::Row& row);

sql::Statement put(const std::string& name, const model::Schedule& schedule, bool is_active, base::Instant now);
sql::Statement deactivate(const std::string& name, base::Instant now);
sql::Statement note_tick(const std::string& name, base::Instant due);

// What a task that a schedule began holds under `tick`.
json::Object tick(const std::string& name, std::string_view trigger, base::Instant due, base::Instant now);

enum class AttemptStatus { success, degraded, failed, timeout };

struct JobAttempt {
  AttemptStatus status = AttemptStatus::success;
  std::string error;
  std::int64_t number = 1;
  std::optional<base::Instant> started_at;  // Nothing for the time of its tick.
};

// For an attempt of such a task that has ended.
sql::Statements record(const Task& task, const JobAttempt& attempt, base::Instant now);

// The same for a scheduled flow, with its dispatch. `ended` is null if it has paused, or made no run itself.
sql::Statements settle_flow_tick(const Task& task, const flow::FlowRun* ended, base::Instant now);

// Attempts and dispatches are kept for 30 days.
std::vector<OldRows> old_rows();

}  // namespace lockstep::engine::job_table
