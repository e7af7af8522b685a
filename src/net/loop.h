#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <vector>

// Fibers on event loops. Code on a fiber reads as blocking code: a call marked "suspends" parks the fiber and lets
// its thread run others. A fiber stays on the thread where it began. Never suspend while holding a std::mutex.
namespace lockstep::net {

using Clock = std::chrono::steady_clock;
using Deadline = Clock::time_point;

inline constexpr Deadline kNever = Deadline::max();

inline Deadline after(Clock::duration duration) { return Clock::now() + duration; }

// One thread that runs fibers.
class Loop {
 public:
  struct State;

  Loop();
  ~Loop();  // Blocks until every fiber has ended.

  // Starts `body` on a new fiber. Any thread may call it. An exception that escapes `body` is logged.
  void spawn(std::function<void()> body);

  // Runs `body` on a fiber and blocks the calling thread, which must not be a loop's, until it returns or throws.
  void run(const std::function<void()>& body);

  // The loop of the calling fiber.
  static Loop& current();

  State& state() { return *state_; }

 private:
  std::unique_ptr<State> state_;
};

// Suspends.
void sleep_for(Clock::duration duration);

// Suspends until the loop has served whatever else is ready.
void yield();

// Suspends until the descriptor can be read or, if `or_writable`, written. False if the deadline came first.
bool wait_for_descriptor(int descriptor, bool or_writable, Deadline deadline);

}  // namespace lockstep::net
