#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string_view>
#include <variant>

#include "base/decimal.h"
#include "base/time.h"
#include "expr/budget.h"
#include "expr/tree.h"

// Values during an evaluation. They own nothing: they point into the tree, the variables or the budget.
namespace lockstep::expr {

struct CelValue;

using Text = std::string_view;
using Duration = std::chrono::milliseconds;

struct Bytes {
  std::string_view bytes;
};

// Of CEL's type `double`, but with digits that no double holds. A double stands for its shortest decimal, and
// arithmetic on either is decimal arithmetic.
struct LongDecimal {
  std::string_view digits;
};

struct List {
  const CelValue* items;
  std::size_t size;

  const CelValue* begin() const { return items; }
  const CelValue* end() const;
};

// Distinct keys. Their values follow them in memory, in the same order.
struct Map {
  List keys;

  const CelValue& value_of(const CelValue& key) const;  // `key` must be an item of `keys`.
};

// An error. It is never an item of a list or a map.
struct Fault {
  const char* cause;   // Continues a sentence whose subject is the node's name.
  const TreeNode* at;  // Null until the evaluator sees it.
};

struct CelValue : std::variant<std::nullptr_t, bool, std::int64_t, std::uint64_t, double, LongDecimal, Text, Bytes,
                               base::Instant, Duration, List, Map, Fault> {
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

inline const CelValue* List::end() const { return items + size; }
inline const CelValue& Map::value_of(const CelValue& key) const { return *(&key + keys.size); }

inline CelValue fault(const char* cause) { return Fault{cause, nullptr}; }
inline CelValue out_of_range() { return fault("gives a result that is out of range"); }

// The fault for operands that do not suit an operator or a function.
CelValue mismatch(const CelValue& a, const CelValue& b = true);

// Any number. A LongDecimal gives the nearest double, unless it is a 64-bit integer.
std::optional<long double> number_in(const CelValue& value);

// Any finite number, exactly.
std::optional<base::Decimal> decimal_in(const CelValue& value);

// The same as it is shown and compared: one with very many digits, such as a third, counts as the nearest double.
std::optional<base::Decimal> shown_digits(const CelValue& value);

// A double if one holds it, and otherwise a LongDecimal. Nothing beyond the range of a double.
std::optional<CelValue> make_number(const base::Decimal& number, Budget& budget);

// A number of any type that is whole and fits.
std::optional<std::int64_t> integer_in(const CelValue& value);

// A timestamp, or ISO text.
std::optional<base::Instant> instant_in(const CelValue& value);

// A fault beyond the years 1 to 9999, or a span longer than they are. So arithmetic on these cannot overflow.
CelValue make_instant(base::Instant instant);
CelValue make_duration(Duration duration);

// Numbers compare across their types, and a timestamp compares with ISO text. Other types that differ are not equal.
bool equal(const CelValue& a, const CelValue& b, Budget& budget);

// Nothing if the types have no order between them.
std::optional<std::partial_ordering> order(const CelValue& a, const CelValue& b, Budget& budget);

// The first item that equals `wanted`, or null.
const CelValue* find(List list, const CelValue& wanted, Budget& budget);

}  // namespace lockstep::expr
