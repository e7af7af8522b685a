#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/time.h"
#include "expr/budget.h"
#include "expr/tree.h"

// Values during an evaluation. They own nothing: they point into the tree, the variables or the budget.
namespace lockstep::expr {

struct Value;

using Text = std::string_view;
using Duration = std::chrono::milliseconds;

struct Bytes {
  std::string_view bytes;
};

struct List {
  const Value* items;
  std::size_t size;

  const Value* begin() const { return items; }
  const Value* end() const;
};

// Distinct keys. Their values follow them in memory, in the same order.
struct Map {
  List keys;

  const Value& value_of(const Value& key) const;  // `key` must be an item of `keys`.
};

// An error. It is never an item of a list or a map.
struct Fault {
  const char* cause;  // Continues a sentence whose subject is the node's name.
  const Node* at;     // Null until the evaluator sees it.
};

struct Value : std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, Text, Bytes, base::Instant,
                            Duration, List, Map, Fault> {
  using variant::variant;

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(*this);
  }

  // Null if the value has another type.
  template <typename T>
  const T* as() const {
    return std::get_if<T>(this);
  }

  bool is_null() const { return is<std::nullptr_t>(); }
};

inline const Value* List::end() const { return items + size; }
inline const Value& Map::value_of(const Value& key) const { return *(&key + keys.size); }

inline Value fault(const char* cause) { return Fault{cause, nullptr}; }
inline Value out_of_range() { return fault("gives a result that is out of range"); }

// The fault for operands that do not suit an operator or a function.
Value mismatch(const Value& a, const Value& b = true);

// Any number, exactly.
std::optional<long double> number_in(const Value& value);

// A number of any type that is whole and fits.
std::optional<std::int64_t> integer_in(const Value& value);

// A timestamp, or ISO text.
std::optional<base::Instant> instant_in(const Value& value);

// A fault beyond the years 1 to 9999, or a span longer than they are. So arithmetic on these cannot overflow.
Value make_instant(base::Instant instant);
Value make_duration(Duration duration);

// Numbers compare across their types, and a timestamp compares with ISO text. Other types that differ are not equal.
bool equal(const Value& a, const Value& b, Budget& budget);

// Nothing if the types have no order between them.
std::optional<std::partial_ordering> order(const Value& a, const Value& b, Budget& budget);

// The first item that equals `wanted`, or null.
const Value* find(List list, const Value& wanted, Budget& budget);

}  // namespace lockstep::expr
