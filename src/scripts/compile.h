#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <variant>

#include "scripts/module_outline.h"
#include "scripts/sandbox.h"

namespace lockstep::scripts {

// The parser's time grows with the square of some inputs, and check_syntax() spends it on the caller's thread.
inline constexpr std::size_t kMostSourceBytes = std::size_t{64} << 10U;

// Bytecode that evaluates to the async function of `ctx` whose body is `source`. Runs nothing.
std::variant<std::string, SyntaxError> compile(std::string_view source);

// Bytecode that evaluates to an expression of the server's own, which must be valid.
std::string compile_expression(std::string_view source);

struct CompiledModule {
  std::string bytecode;
  ImportedNames imports;
};

// Runs nothing, but can take seconds and much of a stack, so it is for a child.
std::variant<CompiledModule, SyntaxError> compile_module(std::string_view source);

}  // namespace lockstep::scripts
