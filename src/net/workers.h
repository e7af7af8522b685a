#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "base/function_ref.h"
#include "net/sync.h"

namespace lockstep::net {

// Threads for calls that would stall a loop. Jobs start in order of arrival.
class Workers {
 public:
  explicit Workers(std::size_t threads);
  ~Workers();

  // Suspends until a thread has run `job`, and rethrows what it threw.
  void run(base::FunctionRef<void()> job);

 private:
  struct Job {
    base::FunctionRef<void()> body;
    std::exception_ptr thrown;
    Latch done;
  };

  void work();

  std::mutex mutex_;
  std::condition_variable queued_;
  std::deque<Job*> jobs_;
  bool stopping_ = false;
  std::vector<std::thread> threads_;
};

// Runs `job`, which must not throw, on a thread of its own and suspends until it ends or the deadline comes.
// After a false the job goes on, so it must own all that it uses.
bool run_detached(std::function<void()> job, Deadline deadline);

}  // namespace lockstep::net
