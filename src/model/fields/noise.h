#pragma once

#include "base/decimal.h"

// Binary arithmetic leaves noise in the last digits of a double: in JavaScript, 1.1 * 3 is 3.3000000000000003.
namespace lockstep::model {

// The short decimal that a long one stands for, or the number itself if its digits look meant, as those of 1 / 3 do.
base::Decimal without_noise(const base::Decimal& number);

// The same for a number that is known to have at most so many decimals, which tells much more noise from digits.
base::Decimal without_noise(const base::Decimal& number, std::int64_t scale);

}  // namespace lockstep::model
