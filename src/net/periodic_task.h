#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "net/loop.h"
#include "net/sync.h"

namespace lockstep::net {

// Runs a step again and again on a fiber of its own, and never two at once. Make and destroy it on a fiber. As a member
// it should come last, so that it stops before anything that its step uses is destroyed.
class PeriodicTask {
 public:
  // Both times count from the end of a step, or from the start of the task.
  struct Pace {
    std::optional<Clock::duration> interval;  // The longest wait for the next step. Nothing waits for the bell alone.
    Clock::duration pause{};                  // The shortest, however the bell rings.
    double jitter = 0;  // Each interval is longer or shorter by up to this share, so that replicas do not keep step.
  };

  // Starts on the calling fiber's loop, and waits before its first step. An exception that escapes a step is logged
  // under `name`, and the task goes on.
  //
  // A `bell`, which must outlive this, brings the next step forward. No ring is missed, not even one during a step or
  // before the start, and many may lead to one step. Stopping rings it too.
  PeriodicTask(std::string name, const Pace& pace, std::function<void()> step, Bell* bell = nullptr);
  ~PeriodicTask() { stop(); }

  // From the next wait on. A step may call it.
  void set_pace(const Pace& pace);

  // Runs a step on the calling fiber, after any that is under way, and lets its exception through. Suspends.
  void step_now();

  // Suspends until a step that is under way has ended. None is started afterwards. A step must not call it.
  void stop();

 private:
  void run();
  Pace current_pace();

  const std::string name_;
  const std::function<void()> step_;
  Bell own_bell_;  // For want of another, to end a wait when the task stops.
  Bell& bell_;

  std::mutex mutex_;
  Pace pace_;

  Semaphore stepping_{1};
  Latch stopped_;
  TaskGroup fiber_;
};

}  // namespace lockstep::net
