#pragma once

#include "base/decimal.h"

// Arithmetic on decimals. Operands and results are rounded to kArithmeticDigits, and are exact if they have no more.
namespace lockstep::base {

inline constexpr std::int64_t kArithmeticDigits = 34;

Decimal operator+(const Decimal& a, const Decimal& b);
inline Decimal operator-(const Decimal& a, const Decimal& b) { return a + -b; }
Decimal operator*(const Decimal& a, const Decimal& b);

// These two give nothing if `b` is zero. A remainder has the sign of `a`.
std::optional<Decimal> quotient(const Decimal& a, const Decimal& b);
std::optional<Decimal> remainder(const Decimal& a, const Decimal& b);

}  // namespace lockstep::base
