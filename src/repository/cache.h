#pragma once

#include <condition_variable>
#include <future>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "base/lru.h"
#include "repository/repository.h"

namespace lockstep::repository {

struct CacheLimits {
  std::size_t entries = 1024;
  std::size_t bytes = std::size_t{8} << 20;  // Of refs, and of bodies as compact JSON.
};

struct CacheStats {
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;          // Calls of get() that went to the source.
  std::uint64_t shared_fetches = 0;  // Calls of get() that waited for another's fetch.
  std::uint64_t invalidations = 0;   // Entries and running fetches that a change made void.
  std::size_t entries = 0;
  std::size_t bytes = 0;
  bool watching = false;  // While this is false, nothing is cached.
};

// Remembers what get() answered, "no such item" included. Every other call goes to the source.
//
// Nothing expires: an entry stays until a change or the limits evict it. get() reflects every write made through the
// cache and every event that one of its watches has given. Other writes show once a thread that watches the source
// has seen them. If that watch fails, the cache empties and passes every read on until it has a new one.
class CachedRepository final : public Repository {
 public:
  // Throws if the source cannot be watched.
  explicit CachedRepository(std::shared_ptr<Repository> source, const CacheLimits& limits = {});
  ~CachedRepository() override;

  std::optional<Item> get(const Ref& ref) override;
  std::optional<Item> get_by_hash(const Ref& ref, std::string_view hash) override;
  Item put(const Ref& ref, const json::Value& body, const WriteOptions& options) override;
  std::int64_t remove(const Ref& ref, const WriteOptions& options) override;
  std::vector<Header> list(const ListFilter& filter) override;
  std::vector<Event> history(const Ref& ref, const HistoryRange& range) override;
  std::unique_ptr<Watch> watch(const WatchFilter& filter, std::optional<std::int64_t> since) override;

  CacheStats stats() const;

 private:
  class EvictingWatch;
  class Writing;

  struct RefHash {
    std::size_t operator()(const Ref& ref) const;
  };

  // The result of a fetch, which may still be running. Its address tells one fetch of a ref from the next.
  using Answer = std::shared_ptr<const std::shared_future<std::optional<Item>>>;

  std::optional<Item> fetch(const Ref& ref, std::unique_lock<std::mutex> lock);
  void evict(const Ref& ref);  // Needs mutex_.
  void evict_subjects_of(const Event& event);
  void set_watching(bool watching);
  void follow(std::unique_ptr<Watch> changes);
  bool stops_within(std::chrono::milliseconds time);

  const std::shared_ptr<Repository> source_;

  mutable std::mutex mutex_;
  base::Lru<Ref, Answer, RefHash> entries_;
  std::map<Ref, Answer> fetching_;  // A fetch is stored only if it is still here when it ends.
  std::multiset<Ref> writing_;      // Not cached meanwhile, as a write may be visible before it returns.
  CacheStats stats_;
  bool watching_ = true;
  bool stopping_ = false;
  std::condition_variable stop_;

  std::thread follower_;
};

}  // namespace lockstep::repository
