#include "expr/value.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/decimal_arithmetic.h"
#include "base/text.h"
#include "expr/convert.h"

namespace lockstep::expr {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "number_in must hold any integer exactly");

std::strong_ordering order_bytes(std::string_view a, std::string_view b, Budget& budget) {
  budget.scan(a.substr(0, b.size()));
  return a <=> b;
}

}  // namespace

CelValue mismatch(const CelValue& a, const CelValue& b) {
  return fault(a.is_null() || b.is_null() ? "cannot take null" : "cannot take values of these types");
}

std::optional<long double> number_in(const CelValue& value) {
  if (const auto* number = value.as<double>()) return *number;
  if (const auto* number = value.as<std::int64_t>()) return *number;
  if (const auto* number = value.as<std::uint64_t>()) return *number;
  if (const auto* number = value.as<LongDecimal>()) {
    if (const auto whole = base::parse_integer(number->digits)) return *whole;
    return parse_double(number->digits).value();
  }
  return std::nullopt;
}

std::optional<base::Decimal> decimal_in(const CelValue& value) {
  if (const auto* number = value.as<double>()) return base::Decimal::from_double(*number);
  if (const auto* number = value.as<LongDecimal>()) return base::Decimal::parse(number->digits);
  if (const auto* number = value.as<std::int64_t>()) return base::Decimal::parse(std::to_string(*number));
  if (const auto* number = value.as<std::uint64_t>()) return base::Decimal::parse(std::to_string(*number));
  return std::nullopt;
}

std::optional<CelValue> make_number(const base::Decimal& number, Budget& budget) {
  const std::optional<double> nearest = number.to_double();
  if (!nearest) return std::nullopt;
  if (base::Decimal::from_double(*nearest) == number) return CelValue(*nearest);
  return CelValue(LongDecimal{budget.keep(number.with_precision(base::kArithmeticDigits).to_string())});
}

std::optional<base::Decimal> shown_digits(const CelValue& value) {
  // A result that was rounded on the way has nearly all the digits that arithmetic keeps, and the last may be wrong.
  constexpr std::int64_t kMostShown = 24;
  std::optional<base::Decimal> number = decimal_in(value);
  if (!number || number->precision() <= kMostShown) return number;
  return base::Decimal::from_double(number->to_double().value());
}

std::optional<std::int64_t> integer_in(const CelValue& value) {
  if (const auto* integer = value.as<std::int64_t>()) return *integer;
  const auto number = number_in(value);
  if (!number || *number != std::trunc(*number) || *number < -0x1p63L || *number >= 0x1p63L) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::optional<base::Instant> instant_in(const CelValue& value) {
  // The fraction of a second may be of any length, and reading it is not charged.
  constexpr std::size_t kLongest = 64;
  if (const auto* instant = value.as<base::Instant>()) return *instant;
  const auto* text = value.as<Text>();
  return text && text->size() <= kLongest ? base::parse_instant(*text) : std::nullopt;
}

CelValue make_instant(base::Instant instant) {
  return base::kYears.contains(instant) ? CelValue(instant) : out_of_range();
}

CelValue make_duration(Duration duration) {
  return std::chrono::abs(duration) <= base::kYears.until - base::kYears.from ? CelValue(duration) : out_of_range();
}

bool equal(const CelValue& a, const CelValue& b, Budget& budget) {
  budget.spend(1);
  if (a.is_null() || b.is_null()) return a.is_null() && b.is_null();
  if (const auto* x = a.as<List>(), *y = b.as<List>(); x && y) {
    return std::equal(x->begin(), x->end(), y->begin(), y->end(),
                      [&](const CelValue& left, const CelValue& right) { return equal(left, right, budget); });
  }
  if (a.is<Map>() && b.is<Map>()) {
    const Map x = *a.as<Map>();
    const Map y = *b.as<Map>();
    return x.keys.size == y.keys.size && std::all_of(x.keys.begin(), x.keys.end(), [&](const CelValue& key) {
             const CelValue* other = find(y.keys, key, budget);
             return other != nullptr && equal(x.value_of(key), y.value_of(*other), budget);
           });
  }
  return order(a, b, budget) == std::partial_ordering::equivalent;
}

std::optional<std::partial_ordering> order(const CelValue& a, const CelValue& b, Budget& budget) {
  if (a.is<LongDecimal>() || b.is<LongDecimal>()) {
    budget.spend(kStepsForDecimals);
    if (const auto x = shown_digits(a), y = shown_digits(b); x && y) return *x <=> *y;
  }
  if (const auto x = number_in(a), y = number_in(b); x && y) return *x <=> *y;
  if (a.is<Text>() && b.is<Text>()) return order_bytes(*a.as<Text>(), *b.as<Text>(), budget);
  if (a.is<Bytes>() && b.is<Bytes>()) return order_bytes(a.as<Bytes>()->bytes, b.as<Bytes>()->bytes, budget);
  if (a.is<bool>() && b.is<bool>()) return std::strong_order(*a.as<bool>(), *b.as<bool>());
  if (a.is<Duration>() && b.is<Duration>()) return *a.as<Duration>() <=> *b.as<Duration>();
  if (const auto x = instant_in(a), y = instant_in(b); x && y) return *x <=> *y;
  return std::nullopt;
}

const CelValue* find(List list, const CelValue& wanted, Budget& budget) {
  for (const CelValue& item : list) {
    if (equal(item, wanted, budget)) return &item;
  }
  return nullptr;
}

}  // namespace lockstep::expr
