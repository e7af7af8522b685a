#pragma once

#include "replica/follower.h"

namespace lockstep::replica {

// Keeps an idle replica near the head of the log, so that its next request need not catch up, and says in the log
// when the database is lost and found. No promise rests on it.
class Poller {
 public:
  // Starts on the calling fiber's loop. Both must outlive this.
  Poller(store::Reader& reader, Follower& follower);

  ~Poller();  // Suspends until it has stopped.

 private:
  void poll();

  store::Reader& reader_;
  Follower& follower_;
  net::Event stop_;
  net::TaskGroup task_;
};

}  // namespace lockstep::replica
