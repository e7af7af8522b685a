#pragma once

#include <atomic>
#include <functional>
#include <optional>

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
  void run();
  void await_move();
  void report();

  Follower& follower_;
  const sql::Dialect dialect_;
  const Write write_;
  const base::Instant started_at_ = follower_.now();

  std::optional<store::Cursor> reported_;
  net::Clock::time_point reported_at_ = net::Clock::now();
  int failures_ = 0;  // In a row.
  bool has_warned_ = false;

  std::atomic<bool> is_stopping_ = false;
  net::Latch stop_;
  net::TaskGroup task_;
};

}  // namespace lockstep::replica
