#include "engine/queue/awaited_tasks.h"

#include <algorithm>

#include "base/log.h"
#include "base/log_context.h"

namespace lockstep::engine {
namespace {

// The few flows of one write run in turn, in their order. Those of a bulk write share commits.
constexpr std::size_t kTasksForEachRunner = 8;
constexpr std::size_t kMostRunners = 8;

constexpr std::chrono::milliseconds kFirstTurnPoll{1};
constexpr std::chrono::milliseconds kLongestTurnPoll{32};

}  // namespace

void AwaitedTasks::add(std::vector<StartedTask> tasks) {
  for (StartedTask& started : tasks) {
    HeldTask held = queue_.hold(std::move(started.task));
    if (may_go_on()) (started.is_behind ? behind_ : ready_).push_back(std::move(held));
  }
  if (!behind_.empty()) changed_.ring();
  start_runners();
}

void AwaitedTasks::finish() {
  for (std::chrono::milliseconds poll = kFirstTurnPoll; runners_ > 0 || !behind_.empty();) {
    changed_.wait(changed_.count(), behind_.empty() ? deadline_ : std::min(deadline_, net::after(poll)));
    if (!may_go_on()) break;
    if (behind_.empty()) continue;
    find_turns();
    poll = std::min(poll * 2, kLongestTurnPoll);
  }
  ready_.clear();
  behind_.clear();
}

void AwaitedTasks::start_runners() {
  const std::size_t wanted = std::min((ready_.size() + kTasksForEachRunner - 1) / kTasksForEachRunner, kMostRunners);
  for (; runners_ < wanted; ++runners_) {
    queue_.spawn(log::for_this_request([this, alive = shared_from_this()] {
      while (!ready_.empty() && may_go_on()) {
        HeldTask next = std::move(ready_.front());
        ready_.pop_front();
        queue_.run(std::move(next), *this);
      }
      --runners_;
      changed_.ring();
    }));
  }
}

// The task before may end on any replica, so the table is asked.
void AwaitedTasks::find_turns() {
  std::list<HeldTask> asked = std::exchange(behind_, {});
  task_table::Holds holds;
  for (const HeldTask& held : asked) {
    holds.ids.push_back(held.task().id);
    holds.tokens.push_back(held.task().token);
  }
  try {
    for (const store::Row row : queue_.read(task_table::select_turns(holds, queue_.dialect()))) {
      const auto held = std::ranges::find_if(asked, [&](const HeldTask& one) { return row[0] == one.task().id; });
      std::list<HeldTask>& list = row.flag(1) ? ready_ : behind_;
      list.splice(list.end(), asked, held);
    }
  } catch (const std::exception& error) {
    log::debug("a reply no longer waits for its flows: {}", error.what());
  }
  start_runners();
}

}  // namespace lockstep::engine
