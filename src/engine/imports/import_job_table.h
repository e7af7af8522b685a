#pragma once

#include <chrono>

#include "base/text.h"
#include "engine/imports/import_outcome.h"
#include "engine/queue/pruning.h"
#include "sql/statement.h"
#include "store/rows.h"

// The rows of lockstep_import_job and lockstep_import_row, through which any replica reports and steers a job.
namespace lockstep::engine {

inline constexpr std::int64_t kMaxUndoableRows = 5000;
inline constexpr std::int64_t kMaxJobResults = 500;

struct Job {
  std::string id;
  std::string object;
  std::string status;  // pending, running, succeeded, failed or cancelled.
  bool is_dry_run = false;
  std::string write_mode;
  std::int64_t total = 0;
  ImportCounts counts;
  model::Cell error;
  model::Cell created_at;
  model::Cell started_at;
  model::Cell completed_at;
  model::Cell reverted_at;
  model::Cell warnings;  // A JSON array, if it has any.

  bool is_active() const { return status == "pending" || status == "running"; }
  bool keeps_undo_log() const { return !is_dry_run && total <= kMaxUndoableRows; }
  json::Object to_json() const;
};

// Empty text selects all.
struct JobQuery {
  std::string id;
  std::string user_id;
  std::string object;
  std::string status;
  std::int64_t limit = 50;
  std::int64_t offset = 0;
};

class JobTable {
 public:
  explicit JobTable(sql::Dialect dialect) : dialect_(dialect) {}

  // Newest first.
  sql::Statement select(const JobQuery& query) const;
  static Job read(const store::Row& row);

  static sql::Statement insert(const Job& job, const std::string& user_id);

  // A job that has ended is left as it is by these.
  sql::Statement begin(const std::string& id) const;
  sql::Statement end(const std::string& id, std::string_view status, const model::Cell& error) const;

  // Forgets what a job has counted, so that it can begin again.
  static sql::Statements restart(const std::string& id);

  // Adds a chunk to a job as it was before, and refuses unless the job is still running. `prints` has the
  // fingerprint of each record that an undo would touch, by its id.
  sql::Statements add_chunk(const Job& job, const RowOutcomes& outcomes,
                            const base::StringMap<std::string>& prints) const;

  // The entries of `results`, failures first.
  static sql::Statement select_results(const std::string& id);

  // The entries, old values and fingerprints of all rows, last written first.
  static sql::Statement select_undo_log(const std::string& id);

  // The next page of a job's failed rows, in the file's order.
  static sql::Statement select_failures(const std::string& id, std::int64_t after_row);

  // Gives a row unless the job has been undone. It waits for the commit of an undo that is ending.
  static sql::Statement lock_unless_undone(const std::string& id);
  sql::Statements mark_undone(const std::string& id) const;

  // Jobs are kept for 30 days.
  static std::vector<OldRows> old_rows();

 private:
  // {now} is the database's clock, and {active} tests the status.
  sql::Statement statement(std::string_view pattern, std::vector<sql::Param> params) const;

  sql::Dialect dialect_;
};

}  // namespace lockstep::engine
