#include "engine/queue/held_task.h"

#include <utility>

#include "base/crypto.h"
#include "base/text.h"
#include "engine/queue/leases.h"
#include "store/failure.h"

namespace lockstep::engine {

HeldTask::HeldTask(Leases& leases, Task task) : leases_(&leases), task_(std::move(task)) {
  if (!task_.token.empty()) leases.hold(task_);
  if (task_.id.empty()) task_.id = base::ascending_id(leases.now());
}

HeldTask::HeldTask(HeldTask&& other) noexcept
    : leases_(std::exchange(other.leases_, nullptr)), task_(std::move(other.task_)) {}

HeldTask::~HeldTask() {
  if (is_held() && !task_.token.empty()) leases_->hand_back(task_);
}

void HeldTask::commit(const TaskStep& step, Commit commit) {
  using enum TaskStep::Kind;
  const base::Instant now = leases_->now();
  const sql::Dialect dialect = leases_->dialect();
  const bool is_stored = !task_.token.empty();
  if (step.kind == finish) {
    send(is_stored ? task_table::remove(task_, now, dialect) : sql::Statements(), commit);
    return let_go();
  }

  Task next = task_;
  if (!step.payload.is_null()) next.payload = step.payload;
  next.token = step.kind == go_on ? base::new_id() : "";
  if (step.kind != go_on) next.due = std::max(step.due, now);
  if (step.has_progressed) {
    next.failures = 0;
    next.error.clear();
  }
  const bool stays = is_stored && (step.kind != postpone || task_.order_key.empty());
  send(stays ? task_table::replace(task_, next, now, dialect) : leave_order(next, now), commit);
  if (step.kind != go_on) {
    leases_->news().ring();
    let_go();
  }
  task_ = std::move(next);
  if (is_held()) leases_->hold(task_);
}

void HeldTask::fail(const std::string& error, std::optional<base::Instant> retry_at, Commit commit) {
  const base::Instant now = leases_->now();
  Task next = task_;
  next.token.clear();
  next.order_key.clear();
  next.due = retry_at.value_or(now);
  next.error = base::is_storable(error) ? error : base::printable(error);
  ++next.failures;
  sql::Statements statements = retry_at ? leave_order(next, now) : task_table::remove(task_, now, leases_->dialect());
  if (!retry_at) append(statements, task_table::bury(next, now));
  send(std::move(statements), commit);
  leases_->news().ring();
  let_go();
}

sql::Statements HeldTask::leave_order(Task next, base::Instant now) const {
  const sql::Dialect dialect = leases_->dialect();
  sql::Statements statements = task_.token.empty() ? sql::Statements() : task_table::remove(task_, now, dialect);
  next.order_key.clear();
  statements.push_back(task_table::insert({std::move(next)}, now, dialect));
  return statements;
}

void HeldTask::send(sql::Statements closing, Commit commit) {
  const bool may_free_next = !closing.empty() && !task_.order_key.empty();
  try {
    const std::vector<store::Rows> results = commit(std::move(closing));
    if (may_free_next && !results.back().empty()) leases_->news().ring();
  } catch (const store::SqlError& error) {
    if (!error.is(store::Failure::Kind::refused) || error.failure().detail != task_table::kLost) throw;
    let_go();
    throw TaskLost();
  }
}

void HeldTask::let_go() { std::exchange(leases_, nullptr)->forget(task_); }

}  // namespace lockstep::engine
