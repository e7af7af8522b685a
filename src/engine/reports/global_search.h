#pragma once

#include <set>

#include "engine/records/runner.h"

namespace lockstep::engine {

struct GlobalSearch {
  std::string text;
  std::set<std::string, std::less<>> objects;  // Empty means all, and pages too.
  std::int64_t limit = 0;
  std::int64_t per_object = 0;
  std::vector<std::string> languages;
};

// Searches each object as a list would, leaving out those that the caller may not list. The objects of the main
// database take one round trip together; other datasources, and hooks that use `ctx.api`, add more. Suspends, and
// throws Error for a refusal.
json::Value search_all(Runner& runner, Call& call, const GlobalSearch& search);

}  // namespace lockstep::engine
