#include "base/decimal.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace lockstep::base {
namespace {

// Removes a sign, and tells whether it was a minus.
bool take_sign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits = {text.begin(), std::ranges::find_if_not(text, [](char c) { return is_digit(c); })};
  text.remove_prefix(digits.size());
  return digits;
}

std::optional<std::int64_t> take_exponent(std::string_view& text) {
  if (!text.starts_with('e') && !text.starts_with('E')) return 0;
  text.remove_prefix(1);
  const bool negative = take_sign(text);
  const std::optional<std::int64_t> size = parse_integer(take_digits(text));
  if (!size || *size > 1'000'000'000) return std::nullopt;
  return negative ? -*size : *size;
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text) {
  const bool negative = take_sign(text);
  const std::string_view whole = take_digits(text);
  std::string_view fraction;
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    fraction = take_digits(text);
  }
  const std::optional<std::int64_t> exponent = take_exponent(text);
  if ((whole.empty() && fraction.empty()) || !exponent || !text.empty()) return std::nullopt;

  Decimal number;
  number.digits_.append(whole).append(fraction);
  const std::size_t first = number.digits_.find_first_not_of('0');
  if (first == std::string::npos) return Decimal();
  number.digits_.erase(number.digits_.find_last_not_of('0') + 1).erase(0, first);
  number.negative_ = negative;
  number.point_ = std::ssize(whole) - static_cast<std::int64_t>(first) + *exponent;
  return number;
}

std::optional<Decimal> Decimal::from_double(double value) {
  std::array<char, 32> text{};
  const char* end = std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific).ptr;
  return parse(std::string_view(text.data(), static_cast<std::size_t>(end - text.data())));
}

std::optional<double> Decimal::to_double() const {
  const std::string text = to_string();
  double value = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return value;
}

std::optional<std::int64_t> Decimal::to_integer() const { return parse_integer(to_string()); }

std::string Decimal::to_string() const {
  if (digits_.empty()) return "0";
  std::string text(negative_ ? "-" : "");
  if (point_ > 21 || point_ <= -6) {
    text += digits_.front();
    if (digits_.size() > 1) text.append(".").append(digits_, 1);
    return text.append(point_ > 0 ? "e+" : "e").append(std::to_string(point_ - 1));
  }
  if (point_ <= 0) return text.append("0.").append(static_cast<std::size_t>(-point_), '0').append(digits_);
  const auto point = static_cast<std::size_t>(point_);
  if (point >= digits_.size()) return text.append(digits_).append(point - digits_.size(), '0');
  return text.append(digits_, 0, point).append(".").append(digits_, point);
}

std::int64_t Decimal::decimals() const { return std::max<std::int64_t>(0, std::ssize(digits_) - point_); }

Decimal Decimal::with_precision(std::int64_t digits) const {
  if (digits >= precision()) return *this;
  if (digits < 0) return {};
  const auto kept = static_cast<std::size_t>(digits);
  std::string text = "0" + digits_.substr(0, kept);
  if (digits_[kept] >= '5') {
    auto place = text.rbegin();
    for (; *place == '9'; ++place) *place = '0';
    ++*place;
  }
  const Decimal size = parse(text + "e" + std::to_string(point_ - digits)).value();
  return negative_ ? -size : size;
}

Decimal Decimal::operator-() const {
  Decimal opposite = *this;
  opposite.negative_ = !negative_ && !digits_.empty();
  return opposite;
}

std::strong_ordering Decimal::operator<=>(const Decimal& other) const {
  const auto sign = [](const Decimal& n) { return n.digits_.empty() ? 0 : n.negative_ ? -1 : 1; };
  if (sign(*this) != sign(other)) return sign(*this) <=> sign(other);
  const Decimal& a = negative_ ? other : *this;
  const Decimal& b = negative_ ? *this : other;
  return a.point_ != b.point_ ? a.point_ <=> b.point_ : a.digits_.compare(b.digits_) <=> 0;
}

}  // namespace lockstep::base
