#pragma once

#include <list>
#include <memory>

#include "engine/queue/task_queue.h"

namespace lockstep::engine {

// A task that a transaction has added already leased to this process.
struct StartedTask {
  Task task;
  bool is_behind = false;  // An earlier one with its order key must end first.
};

// Runs the tasks that a reply waits for, and those that they set off, outside the workers. The request's fiber and
// those that it spawns share it, so all are on one loop. Make it with std::make_shared.
class AwaitedTasks final : public TaskTerms, public std::enable_shared_from_this<AwaitedTasks> {
 public:
  // `queue` must outlive the tasks.
  AwaitedTasks(TaskQueue& queue, net::Deadline deadline) : queue_(queue), deadline_(deadline) {}

  void add(std::vector<StartedTask> tasks);

  // Suspends until all have ended, paused or reached a wait, or until the deadline. Those that have not begun by then
  // go back to the queue, and so do the others at their next commit.
  void finish();

  bool may_go_on() const override { return !queue_.is_draining() && net::Clock::now() < deadline_; }
  bool may_wait(std::chrono::milliseconds) const override { return false; }
  AwaitedTasks* awaited() override { return may_go_on() ? this : nullptr; }

 private:
  void start_runners();
  void find_turns();

  TaskQueue& queue_;
  const net::Deadline deadline_;
  std::list<HeldTask> ready_;
  std::list<HeldTask> behind_;
  std::size_t runners_ = 0;
  net::Bell changed_;
};

}  // namespace lockstep::engine
