#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "json/value.h"

namespace lockstep::json {

// No limit on nesting may exceed this, because values are walked recursively on fiber stacks.
inline constexpr std::size_t kDeepest = 256;

// Strict JSON in UTF-8; a byte order mark is skipped, and of two equal keys the later value wins.
// Throws Error (INVALID_JSON) with the line, the column and the path of the fault.
Value parse(std::string_view text, std::size_t max_depth = kDeepest);

std::optional<Value> try_parse(std::string_view text);

}  // namespace lockstep::json
