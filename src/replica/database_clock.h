#pragma once

#include <atomic>
#include <chrono>

#include "base/time.h"
#include "net/loop.h"

namespace lockstep::replica {

// The database's clock, estimated from readings of it and from this machine's steady clock. A reading is old by the
// time it arrives, so both estimates err on the early side. Any thread may use it.
class DatabaseClock {
 public:
  // `arrived` is when this replica has it.
  void note(base::Instant reading, net::Clock::time_point arrived = net::Clock::now());

  // By the latest reading alone, so it follows a clock that is set back at once. For what the check will verify.
  base::Instant latest(net::Clock::time_point at = net::Clock::now()) const;

  // For times that are stored. A late reading does not set it back, or a record could seem older than one that was
  // written before it. It follows a slower clock gradually, and one that is set back by over a second at once.
  base::Instant smoothed(net::Clock::time_point at = net::Clock::now()) const;

 private:
  // The first two are the database's time less the steady clock's. If two readings race, either may win.
  std::atomic<std::chrono::nanoseconds> latest_offset_{};
  std::atomic<std::chrono::nanoseconds> smoothed_offset_{};
  std::atomic<net::Clock::time_point> last_arrival_{};
};

}  // namespace lockstep::replica
