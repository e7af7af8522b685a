#include "base/decimal_sum.h"

#include <string>
#include <vector>

namespace lockstep::base {
namespace {

// The digits of the sum times `sign`, highest first. Nothing if that is negative.
std::optional<std::vector<std::int64_t>> carry_through(const std::deque<std::int64_t>& places, std::int64_t sign) {
  std::vector<std::int64_t> digits;
  std::int64_t carry = 0;
  for (const std::int64_t place : places) {
    const std::int64_t value = place * sign + carry;
    digits.push_back((value % 10 + 10) % 10);
    carry = (value - digits.back()) / 10;
  }
  if (carry < 0) return std::nullopt;
  for (; carry > 0; carry /= 10) digits.push_back(carry % 10);
  return std::vector(digits.rbegin(), digits.rend());
}

}  // namespace

void DecimalSum::add(const Decimal& number) {
  ++count_;
  for (const std::int64_t last = number.point_ - std::ssize(number.digits_); lowest_ > last; --lowest_) {
    places_.push_front(0);
  }
  auto place = static_cast<std::size_t>(number.point_ - lowest_);
  if (places_.size() < place) places_.resize(place);
  for (const char digit : number.digits_) places_[--place] += number.negative_ ? '0' - digit : digit - '0';
}

Decimal DecimalSum::divided_by(std::int64_t divisor, std::size_t more_decimals) const {
  std::optional<std::vector<std::int64_t>> digits = carry_through(places_, 1);
  std::string quotient = digits ? "0" : "-0";
  if (!digits) digits = carry_through(places_, -1);
  digits.value().resize(digits.value().size() + more_decimals);
  std::int64_t rest = 0;
  for (const std::int64_t digit : digits.value()) {
    rest = rest * 10 + digit;
    quotient += static_cast<char>('0' + rest / divisor);
    rest %= divisor;
  }
  return Decimal::parse(quotient + "e" + std::to_string(lowest_ - static_cast<std::int64_t>(more_decimals))).value();
}

}  // namespace lockstep::base
