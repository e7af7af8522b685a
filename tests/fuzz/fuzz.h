#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "base/error.h"

// Each target defines it. A broken promise ends the process, and so does an exception that escapes.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer chooses this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size);

namespace lockstep::fuzz {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

// What `run` gives, or nothing if it refuses the input by throwing a `Refusal`, with `code` if one is named.
template <typename Refusal = Error, typename Run>
auto unless_refused(const Run& run, std::optional<ErrorCode> code = {}) -> std::optional<decltype(run())> {
  try {
    return run();
  } catch (const Refusal& refusal) {
    require(refusal.code().status / 100 == 4, "a refusal blames the input");
    require(!code || refusal.code() == *code, "a refusal has the documented code");
    require(*refusal.what() != '\0', "a refusal says why");
    return std::nullopt;
  }
}

}  // namespace lockstep::fuzz
