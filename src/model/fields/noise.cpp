#include "model/fields/noise.h"

#include <cmath>

namespace lockstep::model {
namespace {

// Only a double that is written with nearly all its digits can hold noise.
std::optional<double> as_long_double(const base::Decimal& number) {
  constexpr std::int64_t kFewestDigits = 13;
  if (number.precision() < kFewestDigits || number.decimals() == 0) return std::nullopt;
  const std::optional<double> nearest = number.to_double();
  return nearest && base::Decimal::from_double(*nearest) == number ? nearest : std::nullopt;
}

}  // namespace

// Noise follows a run of zeros or nines. A product has it in the last two digits, and a difference further up.
base::Decimal without_noise(const base::Decimal& number) {
  if (number.precision() < 15 || !as_long_double(number)) return number;
  if (base::Decimal close = number.with_precision(15); close.precision() <= 12 && number.precision() > 15) return close;
  const base::Decimal further = number.with_precision(11);
  return further.precision() <= 6 && number.decimals() > 8 ? further : number;
}

base::Decimal without_noise(const base::Decimal& number, std::int64_t scale) {
  const std::optional<double> value = number.decimals() > scale ? as_long_double(number) : std::nullopt;
  if (!value) return number;
  const base::Decimal rounded = number.rounded(scale);
  const double last_place = std::pow(10.0, -static_cast<double>(scale));
  const double error = std::abs(*value - rounded.to_double().value());
  // In a large number, the double's own last bits come close to the field's last place.
  const bool is_last_bits = error <= std::abs(*value) * 0x1p-50 && error < last_place / 100;
  return is_last_bits || error < last_place / 1e6 ? rounded : number;
}

}  // namespace lockstep::model
