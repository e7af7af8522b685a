#pragma once

#include <cstddef>
#include <string_view>

#include "expr/tree.h"

namespace lockstep::expr {

inline constexpr std::size_t kMaxSourceBytes = 16'384;
inline constexpr std::size_t kMaxNodes = 256;
inline constexpr std::size_t kMaxDepth = 32;    // Of brackets, prefix operators and `?:`. A chain is one level.
inline constexpr std::size_t kMaxEntries = 64;  // In a list or a map.
inline constexpr std::size_t kMaxArguments = 16;

enum class Syntax {
  standard,
  policy,  // Also reads a lone `=` as `==`, and `in` in any case. The rest of SQL is refused.
};

// CEL, without protobuf messages. It does not look at names.
// Throws SourceError at the first fault, or where a limit is passed.
Tree parse(std::string_view source, Syntax syntax = Syntax::standard);

}  // namespace lockstep::expr
