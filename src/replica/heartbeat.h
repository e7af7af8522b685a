#pragma once

#include <functional>
#include <optional>

#include "net/periodic_task.h"
#include "replica/follower.h"

namespace lockstep::replica {

// Keeps this replica's row in the list of replicas: soon after its position moves, and otherwise every ten seconds.
// A report that fails is counted and made again later.
class Heartbeat {
 public:
  // Commits the statements or throws, and soon gives up.
  using Write = std::function<void(const sql::Statements&)>;

  // Suspends for the first report, and goes on on the calling fiber's loop. `follower` must outlive this.
  Heartbeat(Follower& follower, sql::Dialect dialect, Write write);

  ~Heartbeat();  // Suspends while it leaves the list.

 private:
  void report_if_due();
  void report();

  Follower& follower_;
  const sql::Dialect dialect_;
  const Write write_;
  const base::Instant started_at_ = follower_.clock().latest();

  std::optional<store::Cursor> reported_;
  net::Clock::time_point reported_at_ = net::Clock::now();
  int failures_ = 0;  // In a row.
  bool has_warned_ = false;

  net::PeriodicTask task_;
};

}  // namespace lockstep::replica
