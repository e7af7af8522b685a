#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

#include "auth/principal.h"
#include "base/lru.h"
#include "base/text.h"

namespace lockstep::auth {

// The principals that were used most recently, by the digest of their credential. Not thread-safe.
class PrincipalCache {
 public:
  explicit PrincipalCache(std::size_t capacity);

  // Null on a miss.
  std::shared_ptr<const Principal> find(std::string_view digest);

  void put(const std::string& digest, std::shared_ptr<const Principal> principal);

  // Evicts one session of the user, or all of them if `session_id` is empty.
  void evict(std::string_view user_id, std::string_view session_id);

  void clear();

 private:
  // One cached credential of a user.
  struct Held {
    std::string_view session_id;
    std::string digest;
  };

  void unlist(const std::string& digest, const Principal& principal);

  base::Lru<std::string, std::shared_ptr<const Principal>, base::StringHash> by_digest_;
  std::unordered_multimap<std::string_view, Held> by_user_;  // Its views point into the principals.
};

}  // namespace lockstep::auth
