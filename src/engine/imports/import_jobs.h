#pragma once

#include "engine/imports/import_task.h"
#include "engine/imports/import_undo.h"

namespace lockstep::engine {

// The routes of import jobs. A job is known to whoever started it and to platform admins. Each call suspends, and
// throws Error for a refusal.
//
// An undo is a task that its request runs, so that only one runs at a time and another replica ends one that is cut
// off.
class ImportJobs final : public TaskKind {
 public:
  // All must outlive this.
  ImportJobs(Runner& runner, Imports& imports, RecordWrites& writes, Pruning& pruning);

  json::Object start(Call& call, const Import& import);
  json::Object get(Call& call, const std::string& id, bool with_results);
  json::Array list(Call& call, JobQuery query);
  void cancel(Call& call, const std::string& id);
  json::Object undo(Call& call, const std::string& id);

  void run(HeldTask& held, TaskTerms& terms) override;

 private:
  std::vector<Job> select(Call& call, JobQuery query);
  Job find(Call& call, const std::string& id);
  Undone run_undo(Call& call, HeldTask& held);

  Runner& runner_;
  replica::Fence& fence_;
  RecordWrites& writes_;
  ImportJobRunner job_runner_;
};

}  // namespace lockstep::engine
