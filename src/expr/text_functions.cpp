// Functions of text. Places in it count characters.

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "base/text.h"
#include "expr/convert.h"
#include "expr/function.h"
#include "expr/unicode.h"

namespace lockstep::expr {
namespace {

// Unlike string_view::find, it takes linear time.
std::size_t search(Text text, Text wanted) {
  if (wanted.empty()) return 0;
  const auto* found = static_cast<const char*>(memmem(text.data(), text.size(), wanted.data(), wanted.size()));
  return found ? static_cast<std::size_t>(found - text.data()) : Text::npos;
}

std::size_t first_length(Text text) { return std::max<std::size_t>(1, base::utf8_sequence_length(text)); }

// Where a character starts, or where the text ends for the place after the last.
std::optional<std::size_t> offset_of(Text text, std::int64_t place) {
  std::size_t offset = 0;
  for (; place > 0 && offset < text.size(); --place) offset += first_length(text.substr(offset));
  return place == 0 ? std::optional(offset) : std::nullopt;
}

CelValue outside() { return fault("is given a place outside the text"); }

CelValue substring(const FunctionCall& call) {
  const Text text = call.text(0);
  const auto from = offset_of(text, call.integer(1));
  const auto until = call.has(2) ? offset_of(text, call.integer(2)) : text.size();
  if (!from || !until || *from > *until) return outside();
  return text.substr(*from, *until - *from);
}

CelValue index_of(const FunctionCall& call) {
  const Text text = call.text(0);
  const auto from = offset_of(text, call.has(2) ? call.integer(2) : 0);
  if (!from) return outside();
  const std::size_t found = search(text.substr(*from), call.text(1));
  return found == Text::npos ? -1 : static_cast<std::int64_t>(base::count_characters(text.substr(0, *from + found)));
}

// An empty separator gives the characters. A limit leaves the rest in the last part, unless it is negative.
CelValue split(const FunctionCall& call) {
  Text rest = call.text(0);
  const Text separator = call.text(1);
  const std::int64_t limit = call.has(2) ? call.integer(2) : -1;
  std::vector<Text> parts;
  for (bool more = limit != 0 && !(separator.empty() && rest.empty()); more;) {
    call.budget.spend(1);
    const std::size_t end = separator.empty() ? first_length(rest) : search(rest, separator);
    more = end < rest.size() && std::ssize(parts) + 1 != limit;
    parts.push_back(more ? rest.substr(0, end) : rest);
    if (more) rest.remove_prefix(end + separator.size());
  }
  const std::span<CelValue> items = call.budget.allocate<CelValue>(parts.size());
  std::ranges::copy(parts, items.begin());
  return List{items.data(), items.size()};
}

// Counts the memory before it takes any.
Text joined(const std::vector<Text>& parts, Text separator, Budget& budget) {
  if (parts.empty()) return "";
  std::size_t size = separator.size() * (parts.size() - 1);
  for (const Text part : parts) size += part.size();
  if (size == 0) return "";
  char* const start = budget.allocate<char>(size).data();
  char* out = start;
  for (const Text& part : parts) {
    if (&part != parts.data()) out = std::ranges::copy(separator, out).out;
    out = std::ranges::copy(part, out).out;
  }
  return {start, size};
}

CelValue join(const FunctionCall& call) {
  std::vector<Text> parts;
  for (const CelValue& item : call.list(0)) {
    call.budget.spend(1);
    if (!item.is<Text>()) return mismatch(item);
    parts.push_back(*item.as<Text>());
  }
  return joined(parts, call.has(1) ? call.text(1) : "", call.budget);
}

CelValue join_non_empty(const FunctionCall& call) {
  std::vector<Text> parts;
  for (const CelValue& item : call.list(0)) {
    call.budget.spend(1);
    if (item.is_null()) continue;
    const auto text = to_text(item, call.budget);
    if (!text) return mismatch(item);
    call.budget.scan(*text);
    if (const Text part = trim_spaces(*text); !part.empty()) parts.push_back(part);
  }
  return joined(parts, call.text(1), call.budget);
}

CelValue matches_pattern(const Pattern& pattern, const FunctionCall& call) {
  const auto found = pattern.search(call.text(0), call.budget.steps());
  return found ? *found : fault("exceeds the limits of a search");
}

CelValue matches(const FunctionCall& call) {
  constexpr std::size_t kStepsToCompile = 200;
  if (call.pattern) return matches_pattern(*call.pattern, call);
  call.budget.spend(kStepsToCompile + 4 * call.text(1).size());
  try {
    return matches_pattern(Pattern(call.text(1)), call);
  } catch (const std::invalid_argument&) {
    return fault("is given a regular expression that is not valid");
  }
}

CelValue trim(const FunctionCall& call) { return trim_spaces(call.text(0)); }
CelValue contains(const FunctionCall& call) { return search(call.text(0), call.text(1)) != Text::npos; }
CelValue starts_with(const FunctionCall& call) { return call.text(0).starts_with(call.text(1)); }
CelValue ends_with(const FunctionCall& call) { return call.text(0).ends_with(call.text(1)); }

}  // namespace

std::vector<Function> text_functions() {
  using enum Takes;
  return {
      {Kind::call,
       "upper",
       {loose_text},
       [](const FunctionCall& c) { return CelValue(c.budget.keep(to_upper(c.text(0)))); }},
      {Kind::call,
       "lower",
       {loose_text},
       [](const FunctionCall& c) { return CelValue(c.budget.keep(to_lower(c.text(0)))); }},
      {Kind::call, "trim", {loose_text}, trim},
      {Kind::call, "contains", {loose_text, loose_text}, contains},
      {Kind::call, "startsWith", {loose_text, loose_text}, starts_with},
      {Kind::call, "endsWith", {loose_text, loose_text}, ends_with},
      {Kind::call, "matches", {loose_text, loose_text}, matches},
      {Kind::call, "joinNonEmpty", {list, text}, join_non_empty},
      {Kind::method,
       "upperAscii",
       {text},
       [](const FunctionCall& c) { return CelValue(c.budget.keep(base::upper(c.text(0)))); }},
      {Kind::method,
       "lowerAscii",
       {text},
       [](const FunctionCall& c) { return CelValue(c.budget.keep(base::lower(c.text(0)))); }},
      {Kind::method, "trim", {text}, trim},
      {Kind::method, "contains", {text, text}, contains},
      {Kind::method, "startsWith", {text, text}, starts_with},
      {Kind::method, "endsWith", {text, text}, ends_with},
      {Kind::method, "matches", {text, text}, matches},
      {Kind::method, "substring", {text, integer, integer}, substring, 1},
      {Kind::method, "indexOf", {text, text, integer}, index_of, 1},
      {Kind::method, "split", {text, text, integer}, split, 1},
      {Kind::method, "join", {list, text}, join, 1},
  };
}

}  // namespace lockstep::expr
