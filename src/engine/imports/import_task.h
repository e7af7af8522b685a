#pragma once

#include "engine/imports/import_job_table.h"
#include "engine/imports/imports.h"

namespace lockstep::engine {

// Runs import jobs, as the users who started them. Each chunk commits with the job's counts and with the task's note of
// which rows are settled, so whichever replica goes on with a job writes each row once.
class ImportJobRunner final : public TaskKind {
 public:
  static constexpr std::string_view kKind = "import";

  // Both must outlive this.
  ImportJobRunner(Runner& runner, Imports& imports);

  // The task of a new job, whose id it shares.
  static Task task_for(const Job& job, const Upload& upload, const std::string& user_id);

  void run(HeldTask& held, TaskTerms& terms) override;
  sql::Statements on_cancel(View& view, const Task& task) override;

  // Each holds chunks of its file in memory.
  std::size_t most_at_once() const override { return 2; }

 private:
  void import(HeldTask& held, Job job);

  Runner& runner_;
  Imports& imports_;
};

}  // namespace lockstep::engine
