#include "replica/poller.h"

#include "base/log.h"

namespace lockstep::replica {

Poller::Poller(store::Reader& reader, Follower& follower, net::Bell& bus)
    : reader_(reader), follower_(follower), bus_(bus) {
  task_.spawn([this] { poll(); });
}

Poller::~Poller() {
  is_stopping_ = true;
  bus_.ring();
}

void Poller::poll() {
  bool is_lost = false;
  for (std::uint64_t heard = 0; !is_stopping_;) {
    bus_.wait(heard, net::after(std::chrono::seconds(1)));
    heard = bus_.count();
    if (is_stopping_) return;
    try {
      store::Trace trace;
      const std::shared_ptr<const Snapshot> seen = follower_.snapshot();
      const store::Checked checked = reader_.read({}, store::Lane::batch, seen->cursor.position, trace);
      follower_.reach(seen, *checked.page, trace);
      if (std::exchange(is_lost, false)) log::info("the database answers again");
    } catch (const std::exception& error) {
      if (!std::exchange(is_lost, true)) log::warn("requests get 503 for now: {}", error.what());
    }
  }
}

}  // namespace lockstep::replica
