#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "engine/queue/task_table.h"
#include "net/periodic_task.h"
#include "replica/follower.h"
#include "store/driver.h"

namespace lockstep::engine {

// Keeps the leases of the tasks that this process holds, and hands back those that it lets go of. It writes outside the
// fence: each statement tests the token, and rests on nothing cached. Any fiber may use it.
class Leases {
 public:
  // Both must outlive this.
  Leases(store::Driver& driver, replica::Follower& follower);
  ~Leases();  // Suspends for the last hand-backs.

  sql::Dialect dialect() const { return driver_.dialect(); }
  base::Instant now() const { return follower_.clock().smoothed(); }

  // The task has this token from now on, with a new lease.
  void hold(const Task& task);

  // Its lease is no longer renewed, unless this process has already claimed it again under another token.
  void forget(const Task& task);

  // Soon lets any replica claim it. If its token has changed meanwhile, that does nothing.
  void hand_back(const Task& task);

  // Those whose leases may have run out although they are still being run here.
  std::vector<std::string> long_held();

  // It rings when this process may have made a task due.
  net::Bell& news() { return news_; }

 private:
  struct Hold {
    std::string token;
    net::Clock::time_point since;
  };

  task_table::Holds held_for(net::Clock::duration time);
  void write();

  store::Driver& driver_;
  replica::Follower& follower_;
  std::mutex mutex_;
  std::map<std::string, Hold, std::less<>> held_;  // By id.
  task_table::Holds returned_;
  net::Deadline next_renewal_;
  net::Bell news_;
  net::Bell has_returned_;
  std::optional<net::PeriodicTask> writer_;
};

}  // namespace lockstep::engine
