#pragma once

#include <cstddef>
#include <cstdint>

namespace lockstep::api {

struct Limits {
  std::size_t json_depth = 64;
  std::size_t filter_depth = 32;
  std::size_t in_values = 10'000;
  std::size_t filter_conditions = 500;
  std::size_t reply_bytes = std::size_t{4} << 30U;
  std::int64_t export_rows = 1'000'000'000;
};

// In a text operator's operand, and in a search. Both stores can match this much.
inline constexpr std::size_t kMaxPatternCharacters = 1000;

}  // namespace lockstep::api
