#pragma once

#include <cstdint>
#include <deque>

#include "base/decimal.h"

namespace lockstep::base {

// Adds decimals exactly. Its size grows with the span of their exponents, so they should be within a double's range.
class DecimalSum {
 public:
  void add(const Decimal& number);

  std::int64_t count() const { return count_; }
  Decimal total() const { return divided_by(1, 0); }

  // To 30 more decimals than any number had. count() must not be 0.
  Decimal mean() const { return divided_by(count_, 30); }

 private:
  Decimal divided_by(std::int64_t divisor, std::size_t more_decimals) const;

  // The sum of the digits in each decimal place, lowest first. Nothing is carried until the end.
  std::deque<std::int64_t> places_;
  std::int64_t lowest_ = 0;  // The power of ten of the first place.
  std::int64_t count_ = 0;
};

}  // namespace lockstep::base
