#include "base/decimal_arithmetic.h"

#include <algorithm>

#include <boost/multiprecision/cpp_int.hpp>

namespace lockstep::base {
namespace {

using Wide = boost::multiprecision::int512_t;  // It holds 154 digits.

// An operand that is shifted by so many places still fits, and then outweighs every digit of any other.
constexpr std::int64_t kLongestShift = 2 * kArithmeticDigits + 2;

Wide shifted(const Wide& number, std::int64_t places) { return number * pow(Wide(10), static_cast<unsigned>(places)); }

}  // namespace

// A decimal as a whole number and a power of ten.
struct Scaled {
  static Scaled of(const Decimal& number) {
    const Decimal kept = number.with_precision(kArithmeticDigits);
    const Wide size(kept.digits_.c_str());
    return {kept.negative_ ? -size : size, kept.point_ - kept.precision()};
  }

  Decimal decimal() const {
    return Decimal::parse(whole.str() + "e" + std::to_string(exponent)).value().with_precision(kArithmeticDigits);
  }

  Wide whole;
  std::int64_t exponent = 0;
};

Decimal operator+(const Decimal& a, const Decimal& b) {
  Scaled high = Scaled::of(a);
  Scaled low = Scaled::of(b);
  if (high.exponent < low.exponent) std::swap(high, low);
  if (high.whole == 0) return low.decimal();
  if (high.exponent - low.exponent > kLongestShift) return high.decimal();
  return Scaled{shifted(high.whole, high.exponent - low.exponent) + low.whole, low.exponent}.decimal();
}

Decimal operator*(const Decimal& a, const Decimal& b) {
  const Scaled x = Scaled::of(a);
  const Scaled y = Scaled::of(b);
  return Scaled{x.whole * y.whole, x.exponent + y.exponent}.decimal();
}

std::optional<Decimal> quotient(const Decimal& a, const Decimal& b) {
  const Scaled x = Scaled::of(a);
  const Scaled y = Scaled::of(b);
  if (y.whole == 0) return std::nullopt;
  return Scaled{shifted(x.whole, kLongestShift) / y.whole, x.exponent - y.exponent - kLongestShift}.decimal();
}

std::optional<Decimal> remainder(const Decimal& a, const Decimal& b) {
  Scaled x = Scaled::of(a);
  const Scaled y = Scaled::of(b);
  if (y.whole == 0) return std::nullopt;
  while (x.exponent > y.exponent) {
    const std::int64_t places = std::min(x.exponent - y.exponent, kLongestShift);
    x = {shifted(x.whole, places) % y.whole, x.exponent - places};
  }
  return Scaled{x.whole % shifted(y.whole, std::min(y.exponent - x.exponent, kLongestShift)), x.exponent}.decimal();
}

}  // namespace lockstep::base
