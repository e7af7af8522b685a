#pragma once

#include <stdexcept>
#include <vector>

#include "base/function_ref.h"
#include "engine/queue/task.h"
#include "sql/statement.h"
#include "store/rows.h"

namespace lockstep::engine {

class Leases;

// The task is no longer this replica's: it was cancelled, or claimed by another. The transaction has rolled back.
class TaskLost : public std::exception {};

// A task that this process holds. One fiber uses it at a time. Destroying it hands back a task that is not done.
class HeldTask {
 public:
  // For a task whose row has its token. One without a token has no row yet: a request does its work, and it is stored
  // only if that takes more than one transaction. `leases` must outlive this.
  HeldTask(Leases& leases, Task task);
  HeldTask(HeldTask&& other) noexcept;
  HeldTask& operator=(HeldTask&&) = delete;
  ~HeldTask();

  const Task& task() const { return task_; }
  bool is_held() const { return leases_ != nullptr; }

  // Commits a transaction, with these statements last, and gives the results that end with theirs.
  using Commit = base::FunctionRef<std::vector<store::Rows>(sql::Statements closing)>;

  // Each transaction of a task must end with this. It commits only if the token is still this holder's, and replaces or
  // deletes that. So a replica that was frozen commits nothing when it wakes, and neither does one whose earlier commit
  // a failover has lost. Suspends. Throws TaskLost, and whatever `commit` throws.
  void commit(const TaskStep& step, Commit commit);

  // The same, for a transaction that does nothing else. The task leaves its order, to be tried again at `retry_at`.
  // Without that it is dead.
  void fail(const std::string& error, std::optional<base::Instant> retry_at, Commit commit);

 private:
  sql::Statements leave_order(Task next, base::Instant now) const;
  void send(sql::Statements closing, Commit commit);
  void let_go();

  Leases* leases_;
  Task task_;
};

}  // namespace lockstep::engine
