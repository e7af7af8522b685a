#pragma once

#include <cstddef>
#include <list>
#include <map>

namespace lockstep::repository {

// A map that drops its least recently used entries to stay within a count and a weight. Not thread-safe.
template <typename Key, typename Value>
class Lru {
 public:
  Lru(std::size_t max_entries, std::size_t max_bytes) : max_entries_(max_entries), max_bytes_(max_bytes) {}

  std::size_t size() const { return index_.size(); }
  std::size_t bytes() const { return bytes_; }

  // Counts as a use. Null if the key is absent.
  const Value* find(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    by_recency_.splice(by_recency_.begin(), by_recency_, found->second);
    return &found->second->value;
  }

  // A value that could never fit is not stored, and pushes nothing else out.
  void set(const Key& key, Value value, std::size_t bytes) {
    erase(key);
    if (bytes > max_bytes_) return;
    by_recency_.push_front({key, std::move(value), bytes});
    index_.emplace(key, by_recency_.begin());
    bytes_ += bytes;
    while (size() > max_entries_ || bytes_ > max_bytes_) erase(by_recency_.back().key);
  }

  // Whether the key was there.
  bool erase(const Key& key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return false;
    bytes_ -= found->second->bytes;
    by_recency_.erase(found->second);
    index_.erase(found);
    return true;
  }

  void clear() {
    index_.clear();
    by_recency_.clear();
    bytes_ = 0;
  }

 private:
  struct Entry {
    Key key;
    Value value;
    std::size_t bytes;
  };

  std::size_t max_entries_;
  std::size_t max_bytes_;
  std::size_t bytes_ = 0;
  std::list<Entry> by_recency_;  // Most recent first.
  std::map<Key, typename std::list<Entry>::iterator> index_;
};

}  // namespace lockstep::repository
