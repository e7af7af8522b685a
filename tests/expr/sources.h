#pragma once

#include <cstddef>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace lockstep::expr {

inline std::string repeat(std::string_view text, std::size_t times) {
  std::string repeated;
  while (times-- > 0) repeated += text;
  return repeated;
}

// Seeded sources for property tests.
class Sources {
 public:
  explicit Sources(unsigned seed) : random_(seed) {}

  // One of a list of words with single spaces between them.
  std::string pick(std::string_view words) {
    const std::vector<std::string_view> all = base::split(words, ' ');
    return std::string(all[below(all.size())]);
  }

  // Starts from `@`, and replaces each `@` by one of the forms or, at the given depth, one of the leaves.
  std::string grow(std::string_view forms, std::string_view leaves, int depth) {
    if (depth == 0 || below(5) == 0) return pick(leaves);
    std::string source;
    for (const char c : pick(forms)) source += c == '@' ? " " + grow(forms, leaves, depth - 1) + " " : std::string{c};
    return source;
  }

  // Changes a few bytes to any others, or to pieces of syntax.
  std::string mutate(std::string source) {
    for (std::size_t edits = 1 + below(3); edits > 0; --edits) {
      const std::size_t at = below(source.size() + 1);
      const std::size_t length = below(3);
      const std::string piece = below(3) == 0
                                    ? std::string{static_cast<char>(below(256))}
                                    : pick(R"(' " ''' r' b" \ \u \x \0 ( ) [ ] { } . , : ? - ! = // 0x 1e u )");
      source.replace(at, length, piece);
    }
    return source;
  }

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::mt19937 random_;
};

}  // namespace lockstep::expr
