// Numbers, conversions, sizes and tests for emptiness.

#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"
#include "expr/convert.h"
#include "expr/function.h"
#include "expr/operators.h"

namespace lockstep::expr {
namespace {

CelValue unreadable() { return fault("cannot read the text"); }

// Drops the fraction.
template <typename Integer>
CelValue fit(long double number) {
  const long double whole = std::trunc(number);
  const bool fits = whole >= std::numeric_limits<Integer>::min() && whole <= std::numeric_limits<Integer>::max();
  return fits ? static_cast<Integer>(whole) : out_of_range();
}

template <typename Integer>
CelValue to_integer(const FunctionCall& call) {
  if (const auto number = number_in(call[0])) return fit<Integer>(*number);
  if (const auto* instant = call[0].as<base::Instant>()) {
    return fit<Integer>(std::chrono::floor<std::chrono::seconds>(instant->time_since_epoch()).count());
  }
  const auto* text = call[0].as<Text>();
  if (!text) return mismatch(call[0]);
  Integer integer = 0;
  const auto [end, error] = std::from_chars(text->begin(), text->end(), integer);
  return error == std::errc() && end == text->end() ? integer : unreadable();
}

CelValue to_double(const FunctionCall& call) {
  if (call[0].is<LongDecimal>()) return call[0];
  if (const auto number = number_in(call[0])) return static_cast<double>(*number);
  if (!call[0].is<Text>()) return mismatch(call[0]);
  const auto number = parse_double(call.text(0));
  return number ? *number : unreadable();
}

CelValue to_string(const FunctionCall& call) {
  const auto text = to_text(call[0], call.budget);
  return text ? *text : mismatch(call[0]);
}

CelValue to_bool(const FunctionCall& call) {
  if (call[0].is<bool>()) return call[0];
  if (!call[0].is<Text>()) return mismatch(call[0]);
  if (base::has_word("true True TRUE t 1", call.text(0))) return true;
  return base::has_word("false False FALSE f 0", call.text(0)) ? false : unreadable();
}

CelValue to_bytes(const FunctionCall& call) {
  if (call[0].is<Bytes>()) return call[0];
  return call[0].is<Text>() ? Bytes{call.text(0)} : mismatch(call[0]);
}

// Halves go up. Adding a half first would round some numbers twice.
CelValue round(const FunctionCall& call) {
  const long double number = *number_in(call[0]);
  const long double below = std::floor(number);
  return fit<std::int64_t>(number - below >= 0.5L ? below + 1 : below);
}

CelValue absolute(const FunctionCall& call) {
  const long double number = *number_in(call[0]);
  if (!call[0].is<LongDecimal>()) return std::abs(static_cast<double>(number));
  return number < 0 ? apply_unary(Kind::negative, call[0], call.budget) : call[0];
}

CelValue extreme(const FunctionCall& call, std::partial_ordering second_wins) {
  const auto found = order(call[1], call[0], call.budget);
  if (!found) return mismatch(call[0], call[1]);
  return call[*found == second_wins ? 1 : 0];
}

CelValue size(const FunctionCall& call) {
  if (const auto* text = call[0].as<Text>()) return static_cast<std::int64_t>(base::count_characters(*text));
  if (const auto* bytes = call[0].as<Bytes>()) return std::ssize(bytes->bytes);
  if (const auto* list = call[0].as<List>()) return static_cast<std::int64_t>(list->size);
  if (const auto* map = call[0].as<Map>()) return static_cast<std::int64_t>(map->keys.size);
  return mismatch(call[0]);
}

CelValue is_blank(const FunctionCall& call) {
  return call[0].is_null() || (call[0].is<Text>() && call.text(0).empty()) ||
         (call[0].is<List>() && call.list(0).size == 0);
}

}  // namespace

std::vector<Function> scalar_functions() {
  using enum Takes;
  return {
      {Kind::call, "int", {any}, to_integer<std::int64_t>},
      {Kind::call, "uint", {any}, to_integer<std::uint64_t>},
      {Kind::call, "double", {any}, to_double},
      {Kind::call, "string", {any}, to_string},
      {Kind::call, "bool", {any}, to_bool},
      {Kind::call, "bytes", {any}, to_bytes},
      {Kind::call, "dyn", {any}, [](const FunctionCall& c) { return c[0]; }},
      {Kind::call, "round", {number}, round},
      {Kind::call,
       "floor",
       {number},
       [](const FunctionCall& c) { return fit<std::int64_t>(std::floor(*number_in(c[0]))); }},
      {Kind::call,
       "ceil",
       {number},
       [](const FunctionCall& c) { return fit<std::int64_t>(std::ceil(*number_in(c[0]))); }},
      {Kind::call, "abs", {number}, absolute},
      {Kind::call, "min", {any, any}, [](const FunctionCall& c) { return extreme(c, std::partial_ordering::less); }},
      {Kind::call, "max", {any, any}, [](const FunctionCall& c) { return extreme(c, std::partial_ordering::greater); }},
      {Kind::call, "coalesce", {any, any}, [](const FunctionCall& c) { return c[0].is_null() ? c[1] : c[0]; }},
      {Kind::call, "isBlank", {any}, is_blank},
      {Kind::call, "isEmpty", {any}, is_blank},
      {Kind::call, "len", {any}, [](const FunctionCall& c) { return c[0].is_null() ? std::int64_t{0} : size(c); }},
      {Kind::call, "size", {any}, size},
      {Kind::method, "size", {any}, size},
  };
}

}  // namespace lockstep::expr
