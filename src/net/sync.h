#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <utility>

#include "net/loop.h"

// Waiting that parks a fiber and not its thread. Fibers of different loops may share these, and any thread may wake.
namespace lockstep::net {

class Wakeup;

// Like std::condition_variable, except that the mutex must be held to notify, too. Wakes in order of arrival.
class ConditionVariable {
 public:
  // Suspends, releasing the lock meanwhile. False if the deadline ended the wait.
  bool wait(std::unique_lock<std::mutex>& lock, Deadline deadline = kNever);

  // Suspends until `ready()` or the deadline, and returns `ready()`.
  template <typename Predicate>
  bool wait_until(std::unique_lock<std::mutex>& lock, Deadline deadline, Predicate ready) {
    while (!ready()) {
      if (!wait(lock, deadline)) return ready();
    }
    return true;
  }

  // False if nobody was waiting.
  bool notify_one();
  void notify_all();

 private:
  std::list<std::shared_ptr<Wakeup>> waiters_;
};

// Something that happens once.
class Latch {
 public:
  // The event may be destroyed as soon as a waiter sees it set.
  void set();

  bool is_set();

  // Suspends. False if the deadline came first.
  bool wait(Deadline deadline = kNever);

 private:
  std::mutex mutex_;
  ConditionVariable changed_;
  bool set_ = false;
};

// Something that happens again and again. Take count() before looking at what it announces, and no ring is missed.
class Bell {
 public:
  void ring();
  std::uint64_t count();

  // Suspends until it has rung more than `count` times. False if the deadline came first.
  bool wait(std::uint64_t count, Deadline deadline);

 private:
  std::mutex mutex_;
  ConditionVariable rung_;
  std::uint64_t count_ = 0;
};

// A fair counting semaphore: a released permit goes to the fiber that has waited longest.
class Semaphore {
 public:
  struct Release {
    void operator()(Semaphore* semaphore) const { semaphore->release(); }
  };
  using Permit = std::unique_ptr<Semaphore, Release>;

  explicit Semaphore(std::size_t permits) : permits_(permits) {}

  // Suspends. Null if the deadline came first.
  [[nodiscard]] Permit acquire(Deadline deadline = kNever);

  // Null if none is free.
  [[nodiscard]] Permit try_acquire();

 private:
  void release();

  std::mutex mutex_;
  ConditionVariable released_;
  std::size_t permits_;
};

// Fibers that someone waits for.
class TaskGroup {
 public:
  TaskGroup() = default;
  TaskGroup(const TaskGroup&) = delete;
  TaskGroup& operator=(const TaskGroup&) = delete;
  ~TaskGroup() { wait(); }

  void spawn(std::function<void()> body, Loop& loop = Loop::current());

  // Suspends until none is running. False if the deadline came first.
  bool wait(Deadline deadline = kNever);

 private:
  std::mutex mutex_;
  ConditionVariable idle_;
  std::size_t running_ = 0;
};

}  // namespace lockstep::net
