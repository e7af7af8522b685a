#include "repository/memory.h"

#include <algorithm>

#include "json/canonical.h"

namespace lockstep::repository {
namespace {

constexpr std::size_t kPageEvents = 256;

}  // namespace

MemoryRepository::MemoryRepository()
    : feed_([this](Feed::Position from, Feed::Position end) { return read(from, end); }) {}

std::optional<Item> MemoryRepository::get(const Ref& ref) {
  const std::lock_guard lock(mutex_);
  return ledger_.get(ref);
}

std::optional<Item> MemoryRepository::get_by_hash(const Ref& ref, std::string_view hash) {
  const std::lock_guard lock(mutex_);
  return ledger_.get_by_hash(ref, hash);
}

Item MemoryRepository::put(const Ref& ref, const json::Value& body, const WriteOptions& options) {
  std::string hash = json::version_hash(body);
  const std::lock_guard lock(mutex_);
  if (const auto event = ledger_.plan_put(ref, std::move(hash), options)) commit(*event, body);
  return *ledger_.find(ref);
}

std::int64_t MemoryRepository::remove(const Ref& ref, const WriteOptions& options) {
  const std::lock_guard lock(mutex_);
  const Event event = ledger_.plan_remove(ref, options);
  commit(event, nullptr);
  return event.seq;
}

std::vector<Header> MemoryRepository::list(const ListFilter& filter) {
  const std::lock_guard lock(mutex_);
  return ledger_.list(filter);
}

std::vector<Event> MemoryRepository::history(const Ref& ref, const HistoryRange& range) {
  const std::lock_guard lock(mutex_);
  const auto found = histories_.find(ref);
  if (found == histories_.end()) return {};
  std::vector<Event> events;
  auto next = std::ranges::upper_bound(found->second, range.since_seq, {}, &Event::seq);
  for (; next != found->second.end() && events.size() != range.limit; ++next) events.push_back(**next);
  return events;
}

std::unique_ptr<Watch> MemoryRepository::watch(const WatchFilter& filter, std::optional<std::int64_t> since) {
  return feed_.watch(filter, since);
}

void MemoryRepository::commit(const Event& event, json::Value body) {
  histories_[event.ref].push_back(&log_.emplace_back(event));
  ledger_.apply(event, std::move(body));
  feed_.publish(log_.size());
}

Feed::Page MemoryRepository::read(Feed::Position from, Feed::Position end) {
  Feed::Page page{.next = std::min(end, from + kPageEvents)};
  const std::lock_guard lock(mutex_);
  for (Feed::Position at = from; at < page.next; ++at) page.events.push_back(log_[at]);
  return page;
}

}  // namespace lockstep::repository
