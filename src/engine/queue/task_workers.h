#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/queue/task_queue.h"

namespace lockstep::engine {

// Claims due tasks and runs them, on the fiber's loop that made it. One fiber looks and claims for all the workers.
//
// A worker uses one connection at a time, so their number is their share. No kind gets all the places, and free ones go
// to the kinds that have fewest, so a backlog of one kind delays no other.
class TaskWorkers {
 public:
  // The first two must outlive this.
  TaskWorkers(TaskQueue& queue, Leases& leases, const std::vector<std::string>& kinds, std::size_t places);
  ~TaskWorkers();  // The queue must be draining. Suspends until the running tasks have ended.

 private:
  class Worker;

  struct KindState {
    std::string name;
    std::size_t most = 0;
    std::size_t running = 0;
    std::optional<base::Instant> first;  // No task can be claimed earlier. Nothing if there was none at the last look.
  };

  void dispatch();
  void look();
  void claim();
  std::vector<std::size_t> share_out(base::Instant now) const;
  net::Deadline next_due() const;
  void start(KindState& kind, Task task);

  TaskQueue& queue_;
  Leases& leases_;
  const std::size_t places_;
  std::vector<KindState> kinds_;
  std::size_t running_ = 0;
  std::size_t waiting_ = 0;      // Tasks that have given up their places for a wait.
  std::uint64_t own_rings_ = 0;  // Of the bell, for places that became free. All other rings are news.
  net::Deadline earliest_look_;  // Keeps a look that has become dear from taking much of the time.
  net::Deadline latest_look_;
  net::TaskGroup fibers_;
};

}  // namespace lockstep::engine
