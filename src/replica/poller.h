#pragma once

#include <atomic>

#include "replica/follower.h"

namespace lockstep::replica {

// Keeps an idle replica near the head of the log: at once when the bus rings, and otherwise every second. That spares
// the next request a rerun and wakes watchers. No promise of freshness rests on it.
class Poller {
 public:
  // Starts on the calling fiber's loop. All must outlive this.
  Poller(store::Reader& reader, Follower& follower, net::Bell& bus);

  ~Poller();  // Suspends until it has stopped.

 private:
  void poll();

  store::Reader& reader_;
  Follower& follower_;
  net::Bell& bus_;
  std::atomic<bool> is_stopping_ = false;
  net::TaskGroup task_;
};

}  // namespace lockstep::replica
