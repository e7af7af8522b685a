#include "replica/poller.h"

#include <algorithm>

#include "base/log.h"

namespace lockstep::replica {

Poller::Poller(store::Reader& reader, Follower& follower, Wakeups& wakeups, store::Bus* bus)
    : reader_(reader),
      follower_(follower),
      wakeups_(wakeups),
      bus_(bus),

      task_(
          "polling the change log", {.interval = std::chrono::seconds(1)}, [this] { poll(); }, &wakeups.bell()) {}

void Poller::poll() {
  try {
    announce_commits();
    const std::shared_ptr<const Snapshot> seen = follower_.snapshot();
    const store::LogPage page = read_log(seen->cursor.position);
    store::Trace trace;
    follower_.reach(seen, page, trace);
    if (std::exchange(is_lost_, false)) log::info("the database answers again");

  } catch (const std::exception& error) {
    if (!std::exchange(is_lost_, true)) log::warn("requests get 503 for now: {}", error.what());
  }
}

store::LogPage Poller::read_log(std::int64_t since) {
  store::Trace trace;
  return *reader_.read({}, store::Lane::batch, since, trace).page;
}

// An entry does not say who made it, so one that another replica committed at the same time is announced by both.
void Poller::announce_commits() {
  const std::optional<std::int64_t> since = wakeups_.take_commits();
  if (!since || bus_ == nullptr) return;
  const store::LogPage page = read_log(*since);
  if (const auto unannounced = page.after(announced_)) {
    bus_->announce(*unannounced);
  } else if (page.head.position > *since) {
    const auto first = std::ranges::upper_bound(page.entries, *since, {}, &store::Entry::position);
    std::vector<store::Entry> entries(first, page.entries.end());
    if (std::ssize(entries) < page.head.position - *since) entries.emplace_back();  // The rest is "everything".
    bus_->announce(entries);
  }
  announced_ = page.head;
}

}  // namespace lockstep::replica
