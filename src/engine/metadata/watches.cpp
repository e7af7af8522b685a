#include "engine/metadata/watches.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/scope_exit.h"
#include "engine/metadata/item_rules.h"

namespace lockstep::engine {
namespace {

constexpr std::chrono::seconds kBookmarkInterval{5};
constexpr std::size_t kMaxHeldEvents = 10'000;

void require_watcher(const View& view, std::string_view org) {
  const auth::Caller& caller = caller_with(view, kAuthorPermissions, errors::kForbidden);
  if (org != repository::kEnvironment && org != caller.principal().organization) {
    throw Error(errors::kForbidden, "You are not a member of that organization.");
  }
}

// A page may end inside a commit, whose events all have one time. Those wait for the next page, up to a bound.
std::vector<store::Recorded> take_last_commit(std::vector<store::Recorded>& events) {
  if (events.size() > kMaxHeldEvents) return {};
  const auto first = std::find_if(events.rbegin(), events.rend(), [&](const auto& event) {
                       return event.ts != events.back().ts;
                     }).base();
  std::vector<store::Recorded> last(first, events.end());
  events.erase(first, events.end());
  return last;
}

}  // namespace

Watches::Stream Watches::open(Call& call, const WatchRequest& request) {
  return fence_.run(call, [&](View& view) {
    Stream stream{request.filter};
    if (stream.filter.org.empty()) stream.filter.org = repository::kEnvironment;
    require_watcher(view, stream.filter.org);
    if (!stream.filter.type.empty()) stream.filter.type = require_type(stream.filter.type).name;

    const std::optional<store::EventCursor> resumed =
        request.cursor ? store::EventCursor::parse(*request.cursor) : std::nullopt;
    const std::optional<std::int64_t> since = resumed ? resumed->seq : request.since;
    stream.cursor = store::read_start(view.look_up(store::select_start(stream.filter.org, since)), since);
    if (request.cursor && (!resumed || resumed->id != stream.cursor.id)) {
      throw Error(errors::kWatchCursorGone,
                  "That Last-Event-ID is not in this database's history. List again, and watch from there.");
    }
    return stream;
  });
}

void Watches::follow(Call& call, Stream stream, base::FunctionRef<bool(const WatchBatch&)> send) {
  net::Deadline bookmark_due{};
  bool has_caught_up = false;
  std::vector<store::Recorded> held;
  while (!is_stopping_) {
    const replica::Basis basis = follower_.basis(call.credential);
    const std::shared_ptr<const store::EventPage> page = next_page(call, stream, basis);

    WatchBatch batch{std::exchange(held, {})};
    for (const store::Recorded& event : page->events) {
      if (store::is_watched(event, stream.filter)) batch.events.push_back(event);
      stream.cursor = {event.seq, event.id};
    }
    if (page->has_more) held = take_last_commit(batch.events);
    if (!page->has_more && (!has_caught_up || net::Clock::now() >= bookmark_due)) {
      batch.bookmark = stream.cursor;
      bookmark_due = net::after(kBookmarkInterval);
    }
    has_caught_up = !page->has_more;
    if ((batch.bookmark || !batch.events.empty()) && !send(batch)) return;
    if (has_caught_up) await_news(call, basis, bookmark_due);
  }
}

void Watches::stop() {
  is_stopping_ = true;
  follower_.moved().ring();
}

// Whoever reads it, the caller's right to the page is proved after it was read.
std::shared_ptr<const store::EventPage> Watches::next_page(Call& call, const Stream& stream,
                                                           const replica::Basis& basis) {
  const std::string key = fmt::format("{} {}", stream.filter.org, stream.cursor.to_string());
  std::unique_lock lock(mutex_);
  // A read that began under this catalog has every event that the catalog reflects. A later one rings again.
  if (shared_as_of_ != basis.snapshot->catalog) shared_.clear();
  shared_as_of_ = basis.snapshot->catalog;
  const auto [place, is_reader] = shared_.try_emplace(key, std::make_shared<SharedPage>());
  const std::shared_ptr<SharedPage> shared = place->second;
  lock.unlock();

  const auto read = [&] {
    return fence_.run(call, [&](View& view) {
      require_watcher(view, stream.filter.org);
      return std::make_shared<const store::EventPage>(
          store::read_page(view.look_up(store::select_page(stream.filter.org, stream.cursor)), stream.cursor));
    });
  };
  if (is_reader) {
    const base::ScopeExit publish([&] {
      lock.lock();
      if (const auto entry = shared_.find(key); entry != shared_.end() && entry->second == shared) shared_.erase(entry);
      lock.unlock();
      shared->done.set();
    });
    return shared->page = read();
  }
  shared->done.wait();
  if (!shared->page) return read();
  fence_.run(call, [&](View& view) { require_watcher(view, stream.filter.org); });
  return shared->page;
}

// Other people's sign-outs move the follower too, and are no news.
void Watches::await_news(const Call& call, const replica::Basis& seen, net::Deadline deadline) {
  for (;;) {
    const std::uint64_t rings = follower_.moved().count();
    const replica::Basis now = follower_.basis(call.credential);
    if (is_stopping_ || now.snapshot->catalog != seen.snapshot->catalog || now.principal != seen.principal) return;
    if (!follower_.moved().wait(rings, deadline)) return;
  }
}

}  // namespace lockstep::engine
