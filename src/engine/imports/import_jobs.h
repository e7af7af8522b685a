#pragma once

#include <atomic>

#include "engine/imports/import_job_table.h"
#include "engine/imports/imports.h"
#include "engine/records/record_writes.h"

namespace lockstep::engine {

// Imports that run in the background, on the replica that took the file and with the credentials that sent it. A job
// is known to whoever started it and to platform admins. Each call suspends, and throws Error for a refusal.
class ImportJobs {
 public:
  ImportJobs(replica::Fence& fence, Imports& imports, RecordWrites& writes)
      : fence_(fence), imports_(imports), writes_(writes) {}
  ~ImportJobs() { stop(); }  // Suspends until the jobs have ended.

  json::Object start(Call& call, Import import);
  json::Object get(Call& call, const std::string& id, bool with_results);
  json::Array list(Call& call, JobQuery query);
  void cancel(Call& call, const std::string& id);
  json::Object undo(Call& call, const std::string& id);

  // Makes this replica's jobs fail after their current chunks.
  void stop() { is_stopping_ = true; }

 private:
  // As the server itself, so that a job's row is kept true after its caller has signed out.
  void write_row(base::FunctionRef<sql::Statements(const JobTable&)> statements);

  std::vector<Job> select(Call& call, JobQuery query);
  Job find(Call& call, const std::string& id);
  void run(const auth::Credential& credential, Job job, Import& import);

  replica::Fence& fence_;
  Imports& imports_;
  RecordWrites& writes_;
  std::atomic<bool> is_stopping_ = false;
  net::Semaphore admitted_{32};  // Each holds its file.
  net::Semaphore running_{2};
  net::TaskGroup fibers_;
};

}  // namespace lockstep::engine
