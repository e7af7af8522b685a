#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace lockstep::scripts {

struct JsToken {
  enum class Kind : std::uint8_t {
    word,     // A name or a keyword.
    string,   // With its quotes.
    literal,  // A number, a regular expression, or the text of a template up to its end or its next `${`.
    mark,     // One character, or one of `...`, `++` and `--`.
  };

  std::string_view text;
  std::uint32_t depth;  // How many brackets and templates are around it. A bracket is outside itself.
  Kind kind;
  bool starts_line;
};

// The tokens of JavaScript, without its comments. They point into `source`. Any text gives some answer, in linear time.
std::vector<JsToken> tokenize(std::string_view source);

}  // namespace lockstep::scripts
