#pragma once

#include <cstdint>

#include "net/periodic_task.h"
#include "replica/follower.h"
#include "replica/wakeups.h"
#include "store/bus.h"

namespace lockstep::replica {

// Keeps an idle replica near the head of the log: at once when it is woken, and otherwise every second. That spares
// the next request a rerun and wakes watchers. No promise of freshness rests on it.
// It also announces this replica's own entries.
class Poller {
 public:
  // Starts on the calling fiber's loop. All must outlive this, and `bus` may be null. Destroying it suspends until it
  // has stopped.
  Poller(store::Reader& reader, Follower& follower, Wakeups& wakeups, store::Bus* bus);

 private:
  void poll();
  store::LogPage read_log(std::int64_t since);
  void announce_commits();

  store::Reader& reader_;
  Follower& follower_;
  Wakeups& wakeups_;
  store::Bus* const bus_;
  store::Cursor announced_;
  bool is_lost_ = false;  // The last poll did not reach the database.
  net::PeriodicTask task_;
};

}  // namespace lockstep::replica
