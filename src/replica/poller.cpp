#include "replica/poller.h"

#include <algorithm>

#include "base/log.h"
#include "store/transaction.h"

namespace lockstep::replica {

Poller::Poller(store::Driver& driver, store::Reader& reader, Follower& follower, Wakeups& wakeups, store::Bus* bus,
               std::int64_t kept_entries)
    : driver_(driver),
      reader_(reader),
      follower_(follower),
      wakeups_(wakeups),
      bus_(bus),
      kept_entries_(kept_entries),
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
    compact(page.head.position);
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

// Only ever the oldest entries go, so whoever finds their own place in the log also finds all that follows it.
void Poller::compact(std::int64_t head) {
  const std::int64_t last = head - kept_entries_;
  compacted_ = std::min(compacted_, std::max<std::int64_t>(last, 0));  // The database may have been restored.
  if (last - compacted_ <= kept_entries_ / 10) return;
  compacted_ = last;
  try {
    store::Trace trace;
    store::Transaction(driver_, {}, trace).commit({store::compact_statement(kept_entries_)});
  } catch (const store::SqlError& error) {
    log::warn("the change log was not compacted this time: {}", error.what());
  }
}

}  // namespace lockstep::replica
