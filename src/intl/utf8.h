#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Between UTF-8 and code points.
namespace lockstep::intl {

using Code = std::int32_t;

struct Character {
  Code code;  // -1 for a byte that starts no character, and at the end.
  std::string_view bytes;
};

// Takes the first character off the text, or one byte if it does not start with a character.
Character take_character(std::string_view& text);

void append_character(std::string& out, Code code);

}  // namespace lockstep::intl
