#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>

#include "scripts/sandbox.h"

namespace lockstep::scripts {

// The parser's time grows with the square of some inputs, and check_syntax() spends it on the caller's thread.
inline constexpr std::size_t kMostSourceBytes = std::size_t{64} << 10U;

// Bytecode that evaluates to the async function of `ctx` whose body is `source`. Runs nothing.
std::variant<std::string, SyntaxError> compile(std::string_view source);

}  // namespace lockstep::scripts
