#include "intl/case.h"

#include <array>
#include <map>

#include <utf8proc.h>

#include "base/text.h"

namespace lockstep::intl {
namespace {

using Code = utf8proc_int32_t;

constexpr Code kBeyondAscii = 0x80;
constexpr Code kBeyondCased = 0x20000;

Code fold(Code code) {
  const Code folded = utf8proc_tolower(utf8proc_toupper(code));
  return code >= kBeyondAscii && folded < kBeyondAscii ? code : folded;
}

// Takes one character, or one byte and gives -1 if the text does not start with a character.
Code take(std::string_view& text) {
  Code code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  text.remove_prefix(length > 0 ? static_cast<std::size_t>(length) : 1);
  return code;
}

void append(std::string& out, Code code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

const std::multimap<Code, Code>& unfolded() {
  static const std::multimap<Code, Code> kByFolded = [] {
    std::multimap<Code, Code> all;
    for (Code code = kBeyondAscii; code < kBeyondCased; ++code) {
      if (const Code folded = fold(code); folded != code) all.emplace(folded, code);
    }
    return all;
  }();
  return kByFolded;
}

}  // namespace

std::string fold(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char c) { return c < kBeyondAscii; })) return base::lower(text);
  std::string folded;
  folded.reserve(text.size());
  while (!text.empty()) {
    const char first = text.front();
    if (const Code code = take(text); code >= 0) {
      append(folded, fold(code));
    } else {
      folded += first;
    }
  }
  return folded;
}

std::vector<std::string> others_folding_to(std::string_view character) {
  std::vector<std::string> others;
  for (auto [other, end] = unfolded().equal_range(take(character)); other != end; ++other) {
    append(others.emplace_back(), other->second);
  }
  return others;
}

}  // namespace lockstep::intl
