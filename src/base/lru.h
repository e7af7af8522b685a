#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <list>
#include <unordered_map>
#include <utility>

namespace lockstep::base {

// A map that drops its least recently used entries to stay within a count and a weight. Not thread-safe.
// With a transparent `Hash`, it can be searched with whatever compares with a key.
template <typename Key, typename Value, typename Hash = std::hash<Key>>
class Lru {
 public:
  // Hears of each entry that is about to be erased, replaced or dropped. clear() does not call it.
  using OnRemove = std::function<void(const Key&, const Value&)>;

  explicit Lru(std::size_t max_entries, std::size_t max_weight = std::numeric_limits<std::size_t>::max(),
               OnRemove on_remove = {})
      : max_entries_(max_entries), max_weight_(max_weight), on_remove_(std::move(on_remove)) {}

  Lru(const Lru&) = delete;
  Lru& operator=(const Lru&) = delete;

  std::size_t size() const { return entries_.size(); }
  std::size_t weight() const { return weight_; }

  // Counts as a use. Null if the key is absent.
  template <typename Lookup>
  const Value* find(const Lookup& key) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return nullptr;
    by_recency_.splice(by_recency_.begin(), by_recency_, found->second.place);
    return &found->second.value;
  }

  // A value that could never fit is not stored, and pushes nothing else out.
  void set(const Key& key, Value value, std::size_t value_weight = 0) {
    erase(key);
    if (value_weight > max_weight_) return;
    const auto added = entries_.emplace(key, Entry{std::move(value), value_weight}).first;
    added->second.place = by_recency_.insert(by_recency_.begin(), &added->first);
    weight_ += value_weight;
    while (size() > max_entries_ || weight_ > max_weight_) erase(*by_recency_.back());
  }

  // Whether the key was there.
  bool erase(const Key& key) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return false;
    if (on_remove_) on_remove_(found->first, found->second.value);
    weight_ -= found->second.weight;
    by_recency_.erase(found->second.place);
    entries_.erase(found);
    return true;
  }

  void clear() {
    by_recency_.clear();
    entries_.clear();
    weight_ = 0;
  }

 private:
  struct Entry {
    Value value;
    std::size_t weight;
    typename std::list<const Key*>::iterator place;
  };

  std::size_t max_entries_;
  std::size_t max_weight_;
  OnRemove on_remove_;
  std::size_t weight_ = 0;
  std::unordered_map<Key, Entry, Hash, std::equal_to<>> entries_;
  std::list<const Key*> by_recency_;  // The keys of `entries_`, the most recent first.
};

}  // namespace lockstep::base
