#include "intl/case.h"

#include <map>

#include <utf8proc.h>

#include "base/text.h"
#include "intl/utf8.h"

namespace lockstep::intl {
namespace {

constexpr Code kBeyondAscii = 0x80;
constexpr Code kBeyondCased = 0x20000;

Code fold(Code code) {
  const Code folded = utf8proc_tolower(utf8proc_toupper(code));
  return code >= kBeyondAscii && folded < kBeyondAscii ? code : folded;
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
    if (const auto [code, bytes] = take_character(text); code >= 0) {
      append_character(folded, fold(code));
    } else {
      folded += bytes;
    }
  }
  return folded;
}

std::vector<std::string> others_folding_to(std::string_view character) {
  std::vector<std::string> others;
  for (auto [other, end] = unfolded().equal_range(take_character(character).code); other != end; ++other) {
    append_character(others.emplace_back(), other->second);
  }
  return others;
}

}  // namespace lockstep::intl
