#include "net/sync.h"

#include "base/scope_exit.h"
#include "net/loop_state.h"

namespace lockstep::net {

bool ConditionVariable::wait(std::unique_lock<std::mutex>& lock, Deadline deadline) {
  const std::shared_ptr<Wakeup> wakeup = waiters_.emplace_back(std::make_shared<Wakeup>());
  lock.unlock();
  const bool notified = wakeup->wait(deadline);
  lock.lock();
  if (!notified) std::erase(waiters_, wakeup);
  return notified;
}

bool ConditionVariable::notify_one() {
  while (!waiters_.empty()) {
    const bool woken = waiters_.front()->fire();
    waiters_.pop_front();
    if (woken) return true;
  }
  return false;
}

void ConditionVariable::notify_all() {
  while (notify_one()) {
  }
}

void Latch::set() {
  const std::lock_guard lock(mutex_);
  set_ = true;
  changed_.notify_all();
}

bool Latch::is_set() {
  const std::lock_guard lock(mutex_);
  return set_;
}

bool Latch::wait(Deadline deadline) {
  std::unique_lock lock(mutex_);
  return changed_.wait_until(lock, deadline, [this] { return set_; });
}

void Bell::ring() {
  const std::lock_guard lock(mutex_);
  ++count_;
  rung_.notify_all();
}

std::uint64_t Bell::count() {
  const std::lock_guard lock(mutex_);
  return count_;
}

bool Bell::wait(std::uint64_t count, Deadline deadline) {
  std::unique_lock lock(mutex_);
  return rung_.wait_until(lock, deadline, [&] { return count_ > count; });
}

Semaphore::Permit Semaphore::acquire(Deadline deadline) {
  std::unique_lock lock(mutex_);
  if (permits_ == 0) return Permit(released_.wait(lock, deadline) ? this : nullptr);
  --permits_;
  return Permit(this);
}

Semaphore::Permit Semaphore::try_acquire() {
  const std::lock_guard lock(mutex_);
  if (permits_ == 0) return nullptr;
  --permits_;
  return Permit(this);
}

void Semaphore::release() {
  const std::lock_guard lock(mutex_);
  if (!released_.notify_one()) ++permits_;
}

void TaskGroup::spawn(std::function<void()> body, Loop& loop) {
  {
    const std::lock_guard lock(mutex_);
    ++running_;
  }
  loop.spawn([this, body = std::move(body)]() mutable {
    const base::ScopeExit leave([this] {
      const std::lock_guard lock(mutex_);
      if (--running_ == 0) idle_.notify_all();
    });
    // What the body captured is gone before the group counts it as ended.
    std::exchange(body, nullptr)();
  });
}

bool TaskGroup::wait(Deadline deadline) {
  std::unique_lock lock(mutex_);
  return idle_.wait_until(lock, deadline, [this] { return running_ == 0; });
}

}  // namespace lockstep::net
