#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>

namespace lockstep::model {

// Orders versions by the precedence of Semantic Versioning.
std::weak_ordering compare_versions(std::string_view a, std::string_view b);

// Whether a range in npm's notation admits some version with this major number. Nothing if it is not such a range.
std::optional<bool> admits_major(std::string_view range, std::int64_t major);

}  // namespace lockstep::model
