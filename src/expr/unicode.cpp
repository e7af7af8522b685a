#include "expr/unicode.h"

#include <algorithm>
#include <array>

#include <utf8proc.h>

#include "intl/utf8.h"

namespace lockstep::expr {
namespace {

using intl::append_character;
using intl::Code;
using intl::take_character;

bool is_cased(Code code) {
  const auto category = utf8proc_category(code);
  return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL || category == UTF8PROC_CATEGORY_LT;
}

// Accents and apostrophes do not end a word.
bool is_within_word(Code code) {
  return code == '\'' || code == U'’' || utf8proc_category(code) == UTF8PROC_CATEGORY_MN;
}

bool word_goes_on(std::string_view rest) {
  Code next = take_character(rest).code;
  while (is_within_word(next)) next = take_character(rest).code;
  return is_cased(next);
}

bool is_space(Code code) {
  return (code >= '\t' && code <= '\r') || code == 0x2028 || code == 0x2029 || code == 0xFEFF ||
         utf8proc_category(code) == UTF8PROC_CATEGORY_ZS;
}

}  // namespace

std::string to_upper(std::string_view text) {
  std::string upper;
  upper.reserve(text.size());
  while (!text.empty()) {
    const auto [code, bytes] = take_character(text);
    if (code < 0 || utf8proc_category(code) == UTF8PROC_CATEGORY_LU) {
      upper += bytes;
      continue;
    }
    // utf8proc has no table of the capitals that are several characters, but they fold to as many.
    std::array<Code, 4> folded{};
    const auto count = utf8proc_decompose_char(code, folded.data(), std::ssize(folded), UTF8PROC_CASEFOLD, nullptr);
    if (count > 1 && count <= std::ssize(folded)) {
      std::for_each_n(folded.begin(), count, [&](Code part) { append_character(upper, utf8proc_toupper(part)); });
    } else {
      append_character(upper, utf8proc_toupper(code));
    }
  }
  return upper;
}

std::string to_lower(std::string_view text) {
  std::string lower;
  lower.reserve(text.size());
  for (bool in_word = false; !text.empty();) {
    const auto [code, bytes] = take_character(text);
    if (code < 0) {
      lower += bytes;
    } else if (code == U'İ') {
      lower += "i\u0307";
    } else if (code == U'Σ' && in_word && !word_goes_on(text)) {
      lower += "ς";
    } else {
      append_character(lower, utf8proc_tolower(code));
    }
    if (!is_within_word(code)) in_word = is_cased(code);
  }
  return lower;
}

std::string_view trim_spaces(std::string_view text) {
  for (std::string_view rest = text; is_space(take_character(rest).code);) text = rest;
  std::size_t end = 0;
  for (std::string_view rest = text; !rest.empty();) {
    if (!is_space(take_character(rest).code)) end = text.size() - rest.size();
  }
  return text.substr(0, end);
}

}  // namespace lockstep::expr
