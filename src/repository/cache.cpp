#include "repository/cache.h"

#include "base/log.h"
#include "json/write.h"

namespace lockstep::repository {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kStopCheck{50};  // A watch cannot be interrupted. An event ends the wait at once.
constexpr milliseconds kRewatchDelay{250};

std::size_t weight_of(const Ref& ref, const std::optional<Item>& item) {
  return ref.org.size() + ref.type.size() + ref.name.size() + (item ? json::to_string(item->body).size() : 0);
}

}  // namespace

// Evicts before it tells, so that a reader who acts on an event does not race the cache's own watch.
class CachedRepository::EvictingWatch final : public Watch {
 public:
  EvictingWatch(CachedRepository& cache, std::unique_ptr<Watch> watch) : cache_(cache), watch_(std::move(watch)) {}

  std::optional<Event> next(milliseconds timeout) override {
    auto event = watch_->next(timeout);
    if (event) cache_.evict_subjects_of(*event);
    return event;
  }

 private:
  CachedRepository& cache_;
  const std::unique_ptr<Watch> watch_;
};

// Keeps a ref out of the cache during a write. A write that fails evicts too: it may have met a newer version.
class CachedRepository::Writing {
 public:
  Writing(CachedRepository& cache, const Ref& ref) : cache_(cache) {
    const std::lock_guard lock(cache_.mutex_);
    cache_.evict(ref);
    place_ = cache_.writing_.insert(ref);
  }
  Writing(const Writing&) = delete;
  Writing& operator=(const Writing&) = delete;
  ~Writing() {
    const std::lock_guard lock(cache_.mutex_);
    cache_.writing_.erase(place_);
  }

 private:
  CachedRepository& cache_;
  std::multiset<Ref>::iterator place_;
};

std::size_t CachedRepository::RefHash::operator()(const Ref& ref) const {
  const std::hash<std::string> hash;
  return (hash(ref.org) * 31 + hash(ref.type)) * 31 + hash(ref.name);
}

CachedRepository::CachedRepository(std::shared_ptr<Repository> source, const CacheLimits& limits)
    : source_(std::move(source)),
      entries_(limits.entries, limits.bytes),
      follower_(&CachedRepository::follow, this, source_->watch({}, std::nullopt)) {}

CachedRepository::~CachedRepository() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  stop_.notify_all();
  follower_.join();
}

std::optional<Item> CachedRepository::get(const Ref& ref) {
  std::unique_lock lock(mutex_);
  Answer answer;
  if (const Answer* stored = entries_.find(ref)) {
    ++stats_.hits;
    answer = *stored;
  } else if (const auto running = fetching_.find(ref); running != fetching_.end()) {
    ++stats_.shared_fetches;
    answer = running->second;
  } else {
    ++stats_.misses;
    return fetch(ref, std::move(lock));
  }
  lock.unlock();
  return answer->get();
}

std::optional<Item> CachedRepository::fetch(const Ref& ref, std::unique_lock<std::mutex> lock) {
  std::promise<std::optional<Item>> result;
  const auto answer = std::make_shared<Answer::element_type>(result.get_future());
  if (watching_ && !writing_.contains(ref)) fetching_.emplace(ref, answer);
  lock.unlock();

  std::optional<std::size_t> weight;  // Nothing if the fetch failed.
  try {
    auto item = source_->get(ref);
    weight = weight_of(ref, item);
    result.set_value(std::move(item));
  } catch (...) {
    result.set_exception(std::current_exception());
  }

  lock.lock();
  if (const auto running = fetching_.find(ref); running != fetching_.end() && running->second == answer) {
    fetching_.erase(running);
    if (weight) entries_.set(ref, answer, *weight);
  }
  lock.unlock();
  return answer->get();
}

std::optional<Item> CachedRepository::get_by_hash(const Ref& ref, std::string_view hash) {
  return source_->get_by_hash(ref, hash);
}

Item CachedRepository::put(const Ref& ref, const json::Value& body, const WriteOptions& options) {
  const Writing writing(*this, ref);
  return source_->put(ref, body, options);
}

std::int64_t CachedRepository::remove(const Ref& ref, const WriteOptions& options) {
  const Writing writing(*this, ref);
  return source_->remove(ref, options);
}

std::vector<Header> CachedRepository::list(const ListFilter& filter) { return source_->list(filter); }

std::vector<Event> CachedRepository::history(const Ref& ref, const HistoryRange& range) {
  return source_->history(ref, range);
}

std::unique_ptr<Watch> CachedRepository::watch(const WatchFilter& filter, std::optional<std::int64_t> since) {
  return std::make_unique<EvictingWatch>(*this, source_->watch(filter, since));
}

CacheStats CachedRepository::stats() const {
  const std::lock_guard lock(mutex_);
  CacheStats stats = stats_;
  stats.entries = entries_.size();
  stats.bytes = entries_.weight();
  stats.watching = watching_;
  return stats;
}

void CachedRepository::evict(const Ref& ref) {
  if (entries_.erase(ref) || fetching_.erase(ref) > 0) ++stats_.invalidations;
}

void CachedRepository::evict_subjects_of(const Event& event) {
  const std::lock_guard lock(mutex_);
  evict(event.ref);
  if (event.previous_name) evict({event.ref.org, event.ref.type, *event.previous_name});
}

void CachedRepository::set_watching(bool watching) {
  const std::lock_guard lock(mutex_);
  watching_ = watching;
  entries_.clear();
  fetching_.clear();
}

void CachedRepository::follow(std::unique_ptr<Watch> changes) {
  while (!stops_within(changes ? milliseconds(0) : kRewatchDelay)) {
    try {
      if (!changes) {
        changes = source_->watch({}, std::nullopt);
        set_watching(true);
      }
      if (const auto event = changes->next(kStopCheck)) evict_subjects_of(*event);
    } catch (const std::exception& error) {
      set_watching(false);
      if (changes) log::warn("The repository cache is off until it can watch its source again: {}", error.what());
      changes.reset();
    }
  }
}

bool CachedRepository::stops_within(milliseconds time) {
  std::unique_lock lock(mutex_);
  return stop_.wait_for(lock, time, [&] { return stopping_; });
}

}  // namespace lockstep::repository
