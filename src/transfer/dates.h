#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"

namespace lockstep::transfer {

enum class DateOrder { dmy, mdy, ymd };

// A day, and perhaps a time, as they were written.
struct Moment {
  base::Date day;
  std::chrono::milliseconds time{0};
  std::optional<std::chrono::minutes> offset;  // East of UTC, if the text names one.

  bool operator==(const Moment&) const = default;
};

// Reads ISO 8601, `2024/3/4`, `4.3.2024`, `4 Mar 2024` or `Monday, March 4th, 2024`, with or without a time and an
// offset. `order` counts only where neither a leading year of four digits nor a month's name settles it.
std::optional<Moment> read_moment(std::string_view text, DateOrder order);

// Reads `9:30`, `09:30:15.250`, `9:30 PM` or `9pm`.
std::optional<std::chrono::milliseconds> read_time(std::string_view text);

}  // namespace lockstep::transfer
