#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace lockstep::base {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || is_lower(c) || (c >= 'A' && c <= 'Z'); }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }

// These three know ASCII case only.
std::string lower(std::string_view text);
std::string upper(std::string_view text);
bool equals_ignoring_case(std::string_view a, std::string_view b);

std::string_view trim(std::string_view text);

// Removes one pair of surrounding double quotes, if there is one.
std::string_view unquote(std::string_view text);

// Keeps empty parts. The parts point into `text`.
std::vector<std::string_view> split(std::string_view text, char separator);

// The members of `a, b,,c`: trimmed, and without the empty ones.
std::vector<std::string_view> split_list(std::string_view text);

// Whether `word` is in a list of words with single spaces between them.
bool has_word(std::string_view words, std::string_view word);

template <typename Range>
std::string join(const Range& parts, std::string_view separator) {
  std::string joined;
  std::string_view before;
  for (const auto& part : parts) {
    joined.append(before).append(part);
    before = separator;
  }
  return joined;
}

template <typename Range, typename T>
bool contains(const Range& range, const T& value) {
  return std::find(std::begin(range), std::end(range), value) != std::end(range);
}

// The whole text as a decimal integer.
std::optional<std::int64_t> parse_integer(std::string_view text);

// The length of the well-formed UTF-8 sequence that starts `text`, or 0.
std::size_t utf8_sequence_length(std::string_view text);

// Whether both stores can hold the text: well-formed UTF-8 without NUL.
bool is_storable(std::string_view text);

// Code points in well-formed UTF-8.
std::size_t count_characters(std::string_view text);

// The text on one line, with control characters as \xNN.
std::string printable(std::string_view text);

struct StringHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const { return std::hash<std::string_view>{}(text); }
};

// A hash map that can be searched with a string_view.
template <typename T>
using StringMap = std::unordered_map<std::string, T, StringHash, std::equal_to<>>;

}  // namespace lockstep::base
