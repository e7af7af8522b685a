#include "model/artifact/versions.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace lockstep::model {
namespace {

std::weak_ordering compare_parts(std::string_view a, std::string_view b) {
  const auto left = base::split(a, '.');
  const auto right = base::split(b, '.');
  for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    const auto x = base::parse_integer(left[i]);
    const auto y = base::parse_integer(right[i]);
    const std::weak_ordering order = x && y   ? *x <=> *y
                                     : x || y ? (x ? std::weak_ordering::less : std::weak_ordering::greater)
                                              : left[i] <=> right[i];
    if (std::is_neq(order)) return order;
  }
  return left.size() <=> right.size();
}

std::optional<bool> admits(std::string_view sign, std::string_view version, std::int64_t major) {
  const auto parts = base::split(version.substr(version.starts_with('v') ? 1 : 0), '.');
  if (base::has_word("* x X", parts.front())) return true;
  const std::optional<std::int64_t> bound = base::parse_integer(parts.front());
  if (!bound) return std::nullopt;
  const auto rest = [&](std::size_t i) { return i < parts.size() ? base::parse_integer(parts[i]) : std::nullopt; };
  if (sign.empty() || base::has_word("= ^ ~", sign)) return major == *bound;
  if (sign == ">=" || (sign == ">" && rest(1))) return major >= *bound;
  if (sign == "<=" || (sign == "<" && (rest(1) > 0 || rest(2) > 0))) return major <= *bound;
  if (sign == ">") return major > *bound;
  return sign == "<" ? std::optional(major < *bound) : std::nullopt;
}

// Comparators with spaces between them, or `A - B`.
std::optional<bool> admits_all(std::string_view comparators, std::int64_t major) {
  std::vector<std::string_view> words = base::split(comparators, ' ');
  std::erase(words, "");
  if (words.size() == 3 && words[1] == "-") words = {">=", words[0], "<=", words[2]};
  bool all = true;
  std::string_view sign;
  for (const std::string_view word : words) {
    const std::size_t start = std::min(word.find_first_not_of("<>=^~"), word.size());
    if (start > 0) sign = word.substr(0, start);
    if (start == word.size()) continue;
    const std::optional<bool> one = admits(std::exchange(sign, {}), word.substr(start), major);
    if (!one) return std::nullopt;
    all &= *one;
  }
  return sign.empty() ? std::optional(all) : std::nullopt;
}

}  // namespace

std::weak_ordering compare_versions(std::string_view a, std::string_view b) {
  const auto take_foreign_checks = [](std::string_view version) {
    version = version.substr(0, version.find('+'));
    const std::size_t dash = std::min(version.find('-'), version.size());
    return std::pair(version.substr(0, dash), version.substr(std::min(dash + 1, version.size())));
  };
  const auto [a_core, a_prerelease] = take_foreign_checks(a);
  const auto [b_core, b_prerelease] = take_foreign_checks(b);
  if (const auto order = compare_parts(a_core, b_core); std::is_neq(order)) return order;
  // A release comes after its prereleases.
  if (a_prerelease.empty() || b_prerelease.empty()) return b_prerelease.size() <=> a_prerelease.size();
  return compare_parts(a_prerelease, b_prerelease);
}

std::optional<bool> admits_major(std::string_view range, std::int64_t major) {
  bool any = base::trim(range).empty();
  for (const std::string_view alternative : base::split(range, '|')) {
    if (alternative.empty()) continue;
    const std::optional<bool> all = admits_all(alternative, major);
    if (!all) return std::nullopt;
    any |= *all;
  }
  return any;
}

}  // namespace lockstep::model
