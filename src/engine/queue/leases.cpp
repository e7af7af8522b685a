#include "engine/queue/leases.h"

#include "base/log.h"
#include "store/transaction.h"

namespace lockstep::engine {
namespace {

constexpr auto kRenewalInterval = std::chrono::milliseconds(kLease) / 6;

}  // namespace

Leases::Leases(store::Driver& driver, replica::Follower& follower) : driver_(driver), follower_(follower) {
  writer_.emplace(
      "keeping leases", net::PeriodicTask::Pace{kRenewalInterval}, [this] { write(); }, &has_returned_);
}

Leases::~Leases() {
  writer_.reset();
  write();
}

void Leases::hold(const Task& task) {
  const std::lock_guard lock(mutex_);
  held_.insert_or_assign(task.id, Hold{task.token, net::Clock::now()});
}

void Leases::forget(const Task& task) {
  const std::lock_guard lock(mutex_);
  const auto found = held_.find(task.id);
  if (found != held_.end() && found->second.token == task.token) held_.erase(found);
}

void Leases::hand_back(const Task& task) {
  forget(task);
  {
    const std::lock_guard lock(mutex_);
    returned_.ids.push_back(task.id);
    returned_.tokens.push_back(task.token);
  }
  has_returned_.ring();
}

std::vector<std::string> Leases::long_held() { return held_for(std::chrono::milliseconds(kLease) / 2).ids; }

task_table::Holds Leases::held_for(net::Clock::duration time) {
  const std::lock_guard lock(mutex_);
  task_table::Holds holds;
  for (const auto& [id, hold] : held_) {
    if (net::Clock::now() - hold.since < time) continue;
    holds.ids.push_back(id);
    holds.tokens.push_back(hold.token);
  }
  return holds;
}

void Leases::write() {
  const bool renews = net::Clock::now() >= next_renewal_;
  if (renews) next_renewal_ = net::after(kRenewalInterval);
  const task_table::Holds old = renews ? held_for(kRenewalInterval) : task_table::Holds();
  std::unique_lock lock(mutex_);
  const task_table::Holds returned = std::exchange(returned_, {});
  lock.unlock();

  sql::Statements statements;
  if (!old.ids.empty()) statements.push_back(task_table::renew(old, now(), dialect()));
  if (!returned.ids.empty()) statements.push_back(task_table::hand_back(returned, now(), dialect()));
  if (statements.empty()) return;
  try {
    store::Trace trace;
    store::Transaction(driver_, {.lock = store::Lock::none}, trace).commit(statements);
    if (!returned.ids.empty()) news_.ring();
  } catch (const std::exception& error) {
    log::debug("the leases of tasks were not written: {}", error.what());
    // A lease that ran out would count against its task, which an outage should not.
    lock.lock();
    returned_.ids.insert(returned_.ids.end(), returned.ids.begin(), returned.ids.end());
    returned_.tokens.insert(returned_.tokens.end(), returned.tokens.begin(), returned.tokens.end());
  }
}

}  // namespace lockstep::engine
