#pragma once

#include <optional>
#include <string_view>

#include "base/decimal.h"

namespace lockstep::transfer {

// A number as people write it, such as `$1,234.50`, `12 zł`, `(12)` or `10,5 %`, where `separator` is `.` or `,`.
// The other of the two may group thousands, but only where a group can be, so `1,5` is never 15.
std::optional<base::Decimal> read_number(std::string_view written, char separator);

// Whether a number is written with a percent sign, which read_number() passes over.
bool is_percentage(std::string_view text);

}  // namespace lockstep::transfer
