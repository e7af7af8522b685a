#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "auth/principal.h"

namespace lockstep::auth {

// The principals that were used most recently, by the digest of their credential. Not thread-safe.
class PrincipalCache {
 public:
  explicit PrincipalCache(std::size_t capacity) : capacity_(capacity) {}

  // Null on a miss.
  std::shared_ptr<const Principal> find(std::string_view digest);

  void put(const std::string& digest, std::shared_ptr<const Principal> principal);

  // Evicts one session of the user, or all of them if `session_id` is empty.
  void evict(std::string_view user_id, std::string_view session_id);

  void clear();

 private:
  struct Entry {
    std::string digest;
    std::shared_ptr<const Principal> principal;
  };
  using Place = std::list<Entry>::iterator;

  void erase(Place place);

  std::size_t capacity_;
  std::list<Entry> entries_;  // The most recently used is first. The keys below point into these.
  std::unordered_map<std::string_view, Place> by_digest_;
  std::unordered_multimap<std::string_view, Place> by_user_;
};

}  // namespace lockstep::auth
