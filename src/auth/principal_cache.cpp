#include "auth/principal_cache.h"

#include <algorithm>
#include <limits>
#include <vector>

namespace lockstep::auth {

PrincipalCache::PrincipalCache(std::size_t capacity)
    : by_digest_(capacity, std::numeric_limits<std::size_t>::max(),
                 [this](const std::string& digest, const std::shared_ptr<const Principal>& principal) {
                   unlist(digest, *principal);
                 }) {}

std::shared_ptr<const Principal> PrincipalCache::find(std::string_view digest) {
  const std::shared_ptr<const Principal>* found = by_digest_.find(digest);
  return found != nullptr ? *found : nullptr;
}

void PrincipalCache::put(const std::string& digest, std::shared_ptr<const Principal> principal) {
  // The old one goes first, and the new one is listed before it can be dropped.
  by_digest_.erase(digest);
  by_user_.emplace(principal->user_id, Held{principal->session_id, digest});
  by_digest_.set(digest, std::move(principal));
}

void PrincipalCache::evict(std::string_view user_id, std::string_view session_id) {
  std::vector<std::string> digests;
  for (auto [at, end] = by_user_.equal_range(user_id); at != end; ++at) {
    if (session_id.empty() || at->second.session_id == session_id) digests.push_back(at->second.digest);
  }
  for (const std::string& digest : digests) by_digest_.erase(digest);
}

void PrincipalCache::clear() {
  by_user_.clear();
  by_digest_.clear();
}

void PrincipalCache::unlist(const std::string& digest, const Principal& principal) {
  const auto [first, last] = by_user_.equal_range(principal.user_id);
  by_user_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second.digest == digest; }));
}

}  // namespace lockstep::auth
