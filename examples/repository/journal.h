#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "json/canonical.h"
#include "repository/feed.h"
#include "repository/repository.h"

namespace example {

namespace json = lockstep::json;
namespace repo = lockstep::repository;

// A repository that is nothing but a list of events, each with its body. Every read searches the list, and old
// versions stay within reach of get_by_hash().
class Journal final : public repo::Repository {
 public:
  std::optional<repo::Item> get(const repo::Ref& ref) override {
    const std::lock_guard lock(mutex_);
    return current(ref);
  }

  std::optional<repo::Item> get_by_hash(const repo::Ref& ref, std::string_view hash) override {
    const std::lock_guard lock(mutex_);
    return newest([&](const repo::Event& event) { return event.ref == ref && event.hash == hash; });
  }

  repo::Item put(const repo::Ref& ref, const json::Value& body, const repo::WriteOptions& options) override {
    const std::lock_guard lock(mutex_);
    const auto parent = checked_parent(ref, options);
    const std::string hash = json::version_hash(body);
    if (parent != hash) append(parent ? repo::Op::update : repo::Op::create, ref, hash, body, options);
    return *current(ref);
  }

  std::int64_t remove(const repo::Ref& ref, const repo::WriteOptions& options) override {
    const std::lock_guard lock(mutex_);
    if (!checked_parent(ref, options)) throw repo::Conflict(ref, std::nullopt, std::nullopt);
    append(repo::Op::remove, ref, std::nullopt, nullptr, options);
    return entries_.back().event.seq;
  }

  std::vector<repo::Header> list(const repo::ListFilter& filter) override {
    const std::lock_guard lock(mutex_);
    std::map<repo::Ref, const Entry*> last;
    for (const Entry& entry : entries_) last[entry.event.ref] = &entry;
    std::vector<repo::Header> headers;
    for (const auto& [ref, entry] : last) {
      const bool matches = (filter.org.empty() || filter.org == ref.org) &&
                           (filter.type.empty() || filter.type == ref.type) &&
                           ref.name.find(filter.name_contains) != std::string::npos;
      if (matches && entry->event.hash && headers.size() != filter.limit) headers.push_back(*entry->item());
    }
    return headers;
  }

  std::vector<repo::Event> history(const repo::Ref& ref, const repo::HistoryRange& range) override {
    const std::lock_guard lock(mutex_);
    std::vector<repo::Event> events;
    for (const auto& [event, body] : entries_) {
      if (event.ref == ref && event.seq > range.since_seq && events.size() != range.limit) events.push_back(event);
    }
    return events;
  }

  std::unique_ptr<repo::Watch> watch(const repo::WatchFilter& filter, std::optional<std::int64_t> since) override {
    return feed_.watch(filter, since);
  }

 private:
  struct Entry {
    repo::Event event;
    json::Value body;

    std::optional<repo::Item> item() const {
      if (!event.hash) return std::nullopt;
      return {{{event.ref, *event.hash, event.parent_hash, event.actor, event.ts, event.message, event.seq}, body}};
    }
  };

  template <typename Predicate>
  std::optional<repo::Item> newest(Predicate matches) const {
    for (auto entry = entries_.rbegin(); entry != entries_.rend(); ++entry) {
      if (matches(entry->event)) return entry->item();
    }
    return std::nullopt;
  }

  std::optional<repo::Item> current(const repo::Ref& ref) const {
    return newest([&](const repo::Event& event) { return event.ref == ref; });
  }

  std::optional<std::string> checked_parent(const repo::Ref& ref, const repo::WriteOptions& options) const {
    const auto item = current(ref);
    auto actual = item ? std::optional(item->hash) : std::nullopt;
    if (actual != options.parent_version) throw repo::Conflict(ref, options.parent_version, actual);
    return actual;
  }

  void append(repo::Op op, const repo::Ref& ref, const std::optional<std::string>& hash, const json::Value& body,
              const repo::WriteOptions& options) {
    entries_.push_back({{.seq = ++last_seq_by_org_[ref.org],
                         .op = op,
                         .ref = ref,
                         .hash = hash,
                         .parent_hash = options.parent_version,
                         .actor = options.actor,
                         .message = options.message,
                         .ts = lockstep::base::now(),
                         .source = options.source},
                        body});
    feed_.publish(entries_.size());
  }

  std::mutex mutex_;
  std::vector<Entry> entries_;
  std::map<std::string, std::int64_t> last_seq_by_org_;

  // Given a way to read the log, a Feed keeps the two invariants about watching. Here a page is one event.
  repo::Feed feed_{[this](repo::Feed::Position from, repo::Feed::Position) {
    const std::lock_guard lock(mutex_);
    return repo::Feed::Page{{entries_[from].event}, from + 1};
  }};
};

}  // namespace example
