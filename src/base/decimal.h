#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::base {

// A decimal number of any length, held exactly. It carries numbers between JSON and the stores.
class Decimal {
 public:
  Decimal() = default;

  // Reads `[+-]digits[.digits][e[+-]digits]`; the digits on one side of the point may be missing.
  static std::optional<Decimal> parse(std::string_view text);

  // The shortest decimal that reads back as this double. Infinities and NaN have none.
  static std::optional<Decimal> from_double(double value);

  // The nearest double, if the number is within a double's range.
  std::optional<double> to_double() const;

  // The number itself, if it is whole and within range.
  std::optional<std::int64_t> to_integer() const;

  // Laid out as ECMAScript prints numbers: plain from 1e-6 to below 1e21, otherwise with an exponent.
  std::string to_string() const;

  // Digits after the point, without trailing zeros.
  std::int64_t decimals() const;

  // Digits from the first to the last that is not zero.
  std::int64_t precision() const { return std::ssize(digits_); }

  // To so many decimals, or so many significant digits. Halves go away from zero.
  Decimal rounded(std::int64_t decimals) const { return with_precision(point_ + decimals); }
  Decimal with_precision(std::int64_t digits) const;

  Decimal operator-() const;

  bool operator==(const Decimal&) const = default;
  std::strong_ordering operator<=>(const Decimal& other) const;

 private:
  friend class DecimalSum;
  friend struct Scaled;

  // The value is 0.digits × 10^point. Digits neither start nor end with 0; zero has none, and no sign.
  bool negative_ = false;
  std::string digits_;
  std::int64_t point_ = 0;
};

}  // namespace lockstep::base
