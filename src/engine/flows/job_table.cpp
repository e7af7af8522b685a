#include "engine/flows/job_table.h"

#include <array>

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/text.h"
#include "store/column_list.h"

namespace lockstep::engine::job_table {
namespace {

constexpr store::ColumnList kJobColumns{
    "j.name, j.schedule_type, j.schedule_expression, j.timezone, j.active, j.last_due_at, t.kind"};

base::Instant time_in(const json::Value& tick, std::string_view key) {
  return base::parse_instant(tick[key].string()).value_or(base::Instant());
}

}  // namespace

sql::Statement select_all() {
  return {fmt::format("SELECT {} FROM sys_job AS j LEFT JOIN lockstep_task AS t ON t.id = '{}' || j.name",
                      kJobColumns.list(), kTaskPrefix)};
}

JobRow read(const store::Row& row) {
  return {row.text(kJobColumns["name"]),
          row.text(kJobColumns["schedule_type"]),
          row.text(kJobColumns["schedule_expression"]),
          row.text(kJobColumns["timezone"]),
          row.flag(kJobColumns["active"]),
          base::parse_instant(row.text(kJobColumns["last_due_at"])),
          row[kJobColumns["kind"]].has_value()};
}

sql::Statement put(const std::string& name, const model::Schedule& schedule, bool is_active, base::Instant now) {
  return {
      "INSERT INTO sys_job (id, name, schedule_type, schedule_expression, timezone, active, updated_at) "
      "VALUES ($1, $1, $2, $3, $4, $5, $6) ON CONFLICT (id) DO UPDATE SET schedule_type = excluded.schedule_type, "
      "schedule_expression = excluded.schedule_expression, timezone = excluded.timezone, active = excluded.active, "
      "updated_at = excluded.updated_at",
      {name, schedule.type, schedule.expression, sql::or_null(schedule.zone_name), is_active, now}};
}

sql::Statement deactivate(const std::string& name, base::Instant now) {
  return {"UPDATE sys_job SET active = false, updated_at = $2 WHERE id = $1", {name, now}};
}

sql::Statement note_tick(const std::string& name, base::Instant due) {
  return {"UPDATE sys_job SET last_due_at = $2 WHERE id = $1", {name, due}};
}

json::Object tick(const std::string& name, std::string_view trigger, base::Instant due, base::Instant now) {
  return {
      {"job", name}, {"trigger", trigger}, {"due", base::format_instant(due)}, {"firedAt", base::format_instant(now)}};
}

sql::Statements record(const Task& task, const JobAttempt& attempt, base::Instant now) {
  constexpr std::array kStatusNames{"success", "degraded", "failed", "timeout"};
  const json::Value& tick = task.payload["tick"];
  const char* status = kStatusNames.at(static_cast<std::size_t>(attempt.status));
  const base::Instant started_at = std::min(attempt.started_at.value_or(time_in(tick, "firedAt")), now);
  const sql::Param error =
      sql::or_null(base::is_storable(attempt.error) ? attempt.error : base::printable(attempt.error));
  const std::string& name = tick["job"].string();
  return {{"INSERT INTO sys_job_run (id, job_name, status, started_at, completed_at, duration_ms, attempt, "
           "\"trigger\", error) "
           "VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
           {base::ascending_id(now), name, status, started_at, now, (now - started_at).count(), attempt.number,
            tick["trigger"].string(), error}},
          {"UPDATE sys_job SET last_run_at = $2, last_status = $3, last_error = $4, run_count = run_count + 1, "
           "failure_count = failure_count + $5, updated_at = $6 WHERE id = $1",
           {name, started_at, status, error, attempt.status >= AttemptStatus::failed ? 1 : 0, now}}};
}

sql::Statements settle_flow_tick(const Task& task, const flow::FlowRun* ended, base::Instant now) {
  const json::Value& tick = task.payload["tick"];
  const bool has_failed = ended != nullptr && ended->status == flow::RunStatus::failed;
  sql::Statements statements =
      record(task, has_failed ? JobAttempt{AttemptStatus::failed, ended->error} : JobAttempt(), now);
  statements.push_back(
      {"INSERT INTO sys_flow_dispatch (id, dispatched_at, outcome, settled_at) VALUES ($1, $2, $3, $4) ON CONFLICT "
       "(id) DO NOTHING",
       {fmt::format("schedule:{}:{}", task.name, tick["due"].string()), time_in(tick, "firedAt"),
        has_failed ? "failed" : "succeeded", now}});
  return statements;
}

std::vector<OldRows> old_rows() {
  constexpr std::chrono::days kHistoryLife{30};
  return {{"sys_job_run", "id", "started_at < $1", kHistoryLife},
          {"sys_flow_dispatch", "id", "dispatched_at < $1", kHistoryLife}};
}

}  // namespace lockstep::engine::job_table
