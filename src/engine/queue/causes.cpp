#include "engine/queue/causes.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::engine {
namespace {

constexpr std::size_t kMostCauses = 16;
constexpr std::int64_t kMostBreadth = 1000;

}  // namespace

bool Causes::has(const Cause& cause) const { return base::contains(chain, cause); }

Causes Causes::with(Cause cause) const {
  Causes longer = *this;
  longer.chain.push_back(std::move(cause));
  return longer;
}

std::int64_t Causes::repeats() const {
  return chain.empty() ? 0 : std::ranges::count(chain, chain.back().name, &Cause::name);
}

std::optional<std::string> Causes::runaway() const {
  const bool is_too_deep = chain.size() > kMostCauses;
  if (!is_too_deep && (breadth <= kMostBreadth || repeats() <= 2)) return std::nullopt;

  // From the last time that this one ran, or all of a chain that has no loop.
  const auto earlier = std::find_if(chain.rbegin() + 1, chain.rend(),
                                    [&](const Cause& cause) { return cause.name == chain.back().name; });
  std::vector<std::string_view> names;
  for (auto cause = earlier == chain.rend() ? chain.begin() : earlier.base() - 1; cause != chain.end(); ++cause)
    names.emplace_back(cause->name);
  return fmt::format("A loop was stopped, as its writes set each other off {}: {}.",
                     is_too_deep ? fmt::format("past the depth limit of {}", kMostCauses)
                                 : fmt::format("over {} times side by side", kMostBreadth),
                     base::join(names, " -> "));
}

json::Value Causes::to_json() const {
  json::Array stored{breadth};
  for (const Cause& cause : chain) stored.emplace_back(json::Array{cause.name, cause.record});
  return stored;
}

Causes Causes::from_json(const json::Value& stored) {
  Causes causes;
  for (const json::Value& entry : stored.array()) {
    if (entry.array().size() == 2) causes.chain.push_back({entry.array()[0].string(), entry.array()[1].string()});
    causes.breadth = entry.integer().value_or(causes.breadth);
  }
  return causes;
}

}  // namespace lockstep::engine
