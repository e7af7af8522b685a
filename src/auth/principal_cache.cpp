#include "auth/principal_cache.h"

#include <algorithm>
#include <vector>

namespace lockstep::auth {

std::shared_ptr<const Principal> PrincipalCache::find(std::string_view digest) {
  const auto found = by_digest_.find(digest);
  if (found == by_digest_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found->second);
  return found->second->principal;
}

void PrincipalCache::put(const std::string& digest, std::shared_ptr<const Principal> principal) {
  if (const auto old = by_digest_.find(digest); old != by_digest_.end()) erase(old->second);
  const Entry& entry = entries_.emplace_front(Entry{digest, std::move(principal)});
  by_digest_.emplace(entry.digest, entries_.begin());
  by_user_.emplace(entry.principal->user_id, entries_.begin());
  if (entries_.size() > capacity_) erase(std::prev(entries_.end()));
}

void PrincipalCache::evict(std::string_view user_id, std::string_view session_id) {
  std::vector<Place> doomed;
  for (auto [at, end] = by_user_.equal_range(user_id); at != end; ++at) {
    if (session_id.empty() || at->second->principal->session_id == session_id) doomed.push_back(at->second);
  }
  for (const Place& place : doomed) erase(place);
}

void PrincipalCache::clear() {
  by_digest_.clear();
  by_user_.clear();
  entries_.clear();
}

void PrincipalCache::erase(Place place) {
  const auto [first, last] = by_user_.equal_range(place->principal->user_id);
  by_user_.erase(std::find_if(first, last, [&](const auto& entry) { return entry.second == place; }));
  by_digest_.erase(place->digest);
  entries_.erase(place);
}

}  // namespace lockstep::auth
