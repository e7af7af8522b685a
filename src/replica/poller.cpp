#include "replica/poller.h"

#include "base/log.h"

namespace lockstep::replica {

Poller::Poller(store::Reader& reader, Follower& follower) : reader_(reader), follower_(follower) {
  task_.spawn([this] { poll(); });
}

Poller::~Poller() { stop_.set(); }

void Poller::poll() {
  bool is_lost = false;
  while (!stop_.wait(net::after(std::chrono::seconds(1)))) {
    try {
      store::Trace trace;
      const store::Checked checked = reader_.read({}, store::Lane::batch, follower_.snapshot()->cursor.position, trace);
      follower_.reach(*checked.page, trace);
      if (std::exchange(is_lost, false)) log::info("the database answers again");
    } catch (const std::exception& error) {
      if (!std::exchange(is_lost, true)) log::warn("requests get 503 for now: {}", error.what());
    }
  }
}

}  // namespace lockstep::replica
