#include "engine/imports/import_job_table.h"

#include <fmt/core.h>

#include "json/parse.h"
#include "json/write.h"
#include "sql/ddl.h"

namespace lockstep::engine {

json::Object Job::to_json() const {
  json::Object reply{{"jobId", id},
                     {"object", object},
                     {"status", status},
                     {"dryRun", is_dry_run},
                     {"writeMode", write_mode},
                     {"total", total},
                     {"processed", counts.processed()}};
  counts.add_to(reply);
  reply.set("percentComplete", total > 0 ? counts.processed() * 100 / total : is_active() ? 0 : 100);
  reply.set("undoable", keeps_undo_log() && !is_active() && !reverted_at);
  for (const auto& [key, value] :
       {std::pair("error", error), std::pair("createdAt", created_at), std::pair("startedAt", started_at),
        std::pair("completedAt", completed_at), std::pair("revertedAt", reverted_at)}) {
    if (value) reply.set(key, value);
  }
  if (warnings) reply.set("warnings", json::parse(*warnings));
  return reply;
}

sql::Statement JobTable::select(const JobQuery& query) const {
  std::string text =
      "SELECT id, object, status, is_dry_run, write_mode, total, created, updated, skipped, failed, error, created_at, "
      "started_at, completed_at, reverted_at, warnings FROM lockstep_import_job WHERE 1 = 1";
  std::vector<sql::Param> params{query.limit, query.offset};
  for (const auto& [column, value] : {std::pair("id", query.id), std::pair("user_id", query.user_id),
                                      std::pair("object", query.object), std::pair("status", query.status)}) {
    if (value.empty()) continue;
    params.emplace_back(value);
    text += fmt::format(" AND {} = ${}", column, params.size());
  }
  return statement(text + " ORDER BY created_at DESC, id LIMIT $1 OFFSET $2", std::move(params));
}

Job JobTable::read(const store::Row& row) {
  return {row.text(0),
          row.text(1),
          row.text(2),
          row.flag(3),
          row.text(4),
          row.integer(5),
          {row.integer(6), row.integer(7), row.integer(8), row.integer(9)},
          model::Cell(row[10]),
          model::Cell(row[11]),
          model::Cell(row[12]),
          model::Cell(row[13]),
          model::Cell(row[14]),
          model::Cell(row[15])};
}

sql::Statement JobTable::insert(const Job& job, const std::string& user_id) {
  return {
      "INSERT INTO lockstep_import_job (id, object, user_id, status, is_dry_run, write_mode, total, created_at, "
      "warnings) "
      "VALUES ($1, $2, $3, 'pending', $4, $5, $6, $7, $8)",
      {job.id, job.object, user_id, job.is_dry_run, job.write_mode, job.total, job.created_at, job.warnings}};
}

sql::Statement JobTable::begin(const std::string& id) const {
  return statement(
      "UPDATE lockstep_import_job SET status = 'running', started_at = coalesce(started_at, {now}) WHERE id = $1 AND "
      "{active}",
      {id});
}

sql::Statement JobTable::end(const std::string& id, std::string_view status, const model::Cell& error) const {
  return statement(
      "UPDATE lockstep_import_job SET status = $2, error = $3, completed_at = {now} "
      "WHERE id = $1 AND {active}",
      {id, status, error});
}

sql::Statements JobTable::restart(const std::string& id) {
  return {{"UPDATE lockstep_import_job SET created = 0, updated = 0, skipped = 0, failed = 0 WHERE id = $1", {id}},
          {"DELETE FROM lockstep_import_row WHERE job_id = $1", {id}}};
}

sql::Statements JobTable::add_chunk(const Job& job, const RowOutcomes& outcomes,
                                    const base::StringMap<std::string>& prints) const {
  sql::Statements statements;
  ImportCounts counts = job.counts;
  for (const RowOutcome& outcome : outcomes) {
    counts.add(outcome);
    const bool is_failed = outcome.action == RowOutcome::Action::failed;
    if (!is_failed && !job.keeps_undo_log() && counts.processed() > kMaxJobResults) continue;
    const auto print = prints.find(outcome.id);
    statements.push_back(
        {"INSERT INTO lockstep_import_row VALUES ($1, $2, $3, $4, $5, $6, $7)",
         {job.id, counts.processed(), outcome.row, is_failed, json::to_string(outcome.to_json()),
          json::to_string(outcome.old_values), print == prints.end() ? model::Cell() : print->second}});
  }
  // The update locks the job's row, so no chunk commits after a cancel has been answered.
  statements.push_back(
      statement("UPDATE lockstep_import_job SET created = $2, updated = $3, skipped = $4, failed = $5 WHERE id = $1",
                {job.id, counts.created, counts.updated, counts.skipped, counts.failed}));
  statements.push_back(
      statement("SELECT lockstep_refuse('The job has ended.') WHERE NOT EXISTS "
                "(SELECT 1 FROM lockstep_import_job WHERE id = $1 AND {active})",
                {job.id}));
  return statements;
}

sql::Statement JobTable::select_results(const std::string& id) {
  return {"SELECT result FROM lockstep_import_row WHERE job_id = $1 ORDER BY is_failed DESC, number LIMIT $2",
          {id, kMaxJobResults}};
}

sql::Statement JobTable::select_undo_log(const std::string& id) {
  return {"SELECT result, old_values, fingerprint FROM lockstep_import_row WHERE job_id = $1 ORDER BY ordinal DESC",
          {id}};
}

sql::Statement JobTable::select_failures(const std::string& id, std::int64_t after_row) {
  return {
      "SELECT result FROM lockstep_import_row WHERE job_id = $1 AND is_failed AND number > $2 ORDER BY number LIMIT "
      "10000",
      {id, after_row}};
}

sql::Statement JobTable::lock_unless_undone(const std::string& id) {
  return {"UPDATE lockstep_import_job SET reverted_at = NULL WHERE id = $1 AND reverted_at IS NULL RETURNING 1", {id}};
}

sql::Statements JobTable::mark_undone(const std::string& id) const {
  return {statement("UPDATE lockstep_import_job SET reverted_at = {now} WHERE id = $1", {id}),
          {"UPDATE lockstep_import_row SET old_values = NULL, fingerprint = NULL WHERE job_id = $1", {id}}};
}

std::vector<OldRows> JobTable::old_rows() {
  constexpr std::chrono::days kJobLife{30};
  return {
      {"lockstep_import_row", "job_id, ordinal",
       "job_id IN (SELECT id FROM lockstep_import_job WHERE created_at < $1 AND completed_at IS NOT NULL)", kJobLife},
      {"lockstep_import_job", "id",
       "created_at < $1 AND completed_at IS NOT NULL AND NOT EXISTS "
       "(SELECT 1 FROM lockstep_import_row WHERE job_id = lockstep_import_job.id)",
       kJobLife}};
}

sql::Statement JobTable::statement(std::string_view pattern, std::vector<sql::Param> params) const {
  return {fmt::format(fmt::runtime(pattern), fmt::arg("now", sql::current_instant(dialect_)),
                      fmt::arg("active", "status IN ('pending', 'running')")),
          std::move(params)};
}

}  // namespace lockstep::engine
