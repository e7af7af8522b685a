#include "tabular/row.h"

#include <algorithm>

#include <fmt/core.h>
#include <unicode/uchar.h>

#include "base/error.h"
#include "base/text.h"
#include "intl/utf8.h"

namespace lockstep::tabular {

std::string_view Cell::text() const {
  if (!shown.empty()) return shown;
  if (value.is_bool()) return value.is_true() ? "true" : "false";
  return value.is_number() ? value.number_text() : value.string();
}

bool Row::is_blank() const {
  return std::ranges::all_of(cells, [](const Cell& cell) { return tabular::is_blank(cell.value); });
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kSpaces[] = {"\u00A0", "\u202F", "\u3000", "\uFEFF"};
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80; };
  for (;;) {
    text = base::trim(text);
    if (text.empty() || (is_ascii(text.front()) && is_ascii(text.back()))) return text;
    const std::size_t size = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
    if (text.size() == size) return text;
  }
}

std::string as_it_looks(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto [code, bytes] = intl::take_character(text);
    const int category = code < 0x80 ? static_cast<int>(U_UNASSIGNED) : static_cast<unsigned char>(u_charType(code));
    if (category == U_FORMAT_CHAR) continue;
    if (code >= 0xFF01 && code <= 0xFF5E) {  // ASCII in full width.
      plain += static_cast<char>(code - 0xFF01 + '!');
      continue;
    }
    const bool is_dash = category == U_DASH_PUNCTUATION || code == 0x2212;  // The minus sign.
    plain += category == U_SPACE_SEPARATOR ? " " : is_dash ? "-" : bytes;
  }
  return plain;
}

bool is_blank(const json::Value& value) { return value.is_string() ? trim(value.string()).empty() : value.is_null(); }

std::int64_t line_after(std::string_view before) {
  std::int64_t line = 1;
  char last = 0;
  for (const char c : before) {
    if (c == '\r' || (c == '\n' && last != '\r')) ++line;
    last = c;
  }
  return line;
}

void refuse(const std::string& message) { throw Error(errors::kInvalidRequest, message); }

void refuse_size(std::string_view what, std::size_t limit, std::string_view unit) {
  throw Error(errors::kPayloadTooLarge, fmt::format("{} exceeds the limit of {} {}.", what, limit, unit));
}

}  // namespace lockstep::tabular
