#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "auth/principal.h"
#include "net/sync.h"
#include "store/driver.h"

namespace lockstep::replica {

// Writes down that credentials were used: it extends a session after a day, and sets an API key's last_used_at. It
// writes behind the requests and off the change log. Each statement judges the row as it is by then and rests on
// nothing cached, so it needs no guard. Any fiber may use it. Destroying it suspends until all is written.
class LastUseWriter {
 public:
  explicit LastUseWriter(store::Driver& driver) : driver_(driver) {}  // The driver must outlive this.

  // Sets when a principal that was just loaded is next due.
  static void schedule(auth::Principal& principal, std::optional<base::Instant> last_stamp);

  // Call it once the principal is proved. Returns whether a stamp was due. It does not suspend.
  bool note(const auth::Principal& principal, base::Instant now);

 private:
  struct Use {
    sql::Statement stamp;
    std::shared_ptr<std::atomic<base::Instant>> next_stamp;
    base::Instant time;
  };

  std::vector<Use> take_batch();
  void write_pending();

  store::Driver& driver_;
  std::mutex mutex_;
  std::vector<Use> pending_;
  bool is_writing_ = false;
  net::TaskGroup writer_;
};

}  // namespace lockstep::replica
