#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "repository/feed.h"
#include "repository/ledger.h"
#include "repository/repository.h"

namespace lockstep::repository {

// Holds any number of organizations until it is destroyed. It keeps every event, and current bodies only.
// A watch over several organizations gives their events in commit order, and applies `since` to each.
class MemoryRepository final : public Repository {
 public:
  MemoryRepository();

  std::optional<Item> get(const Ref& ref) override;
  std::optional<Item> get_by_hash(const Ref& ref, std::string_view hash) override;
  Item put(const Ref& ref, const json::Value& body, const WriteOptions& options) override;
  std::int64_t remove(const Ref& ref, const WriteOptions& options) override;
  std::vector<Header> list(const ListFilter& filter) override;
  std::vector<Event> history(const Ref& ref, const HistoryRange& range) override;
  std::unique_ptr<Watch> watch(const WatchFilter& filter, std::optional<std::int64_t> since) override;

 private:
  void commit(const Event& event, json::Value body);  // Needs mutex_.
  Feed::Page read(Feed::Position from, Feed::Position end);

  std::mutex mutex_;
  Ledger ledger_;
  std::deque<Event> log_;
  std::map<Ref, std::vector<const Event*>> histories_;  // Into log_.
  Feed feed_;
};

}  // namespace lockstep::repository
