#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "intl/zone.h"

namespace lockstep::model {

// A cron text: minute, hour, day, month and weekday, with seconds first if there are six fields. A field is a list of
// `*`, numbers, names and ranges, each with an optional step. As in Unix, a day matches if either of the two day fields
// does, when both are restricted. `L` is the month's last day, `5L` its last Friday and `5#2` its second.
class Cron {
 public:
  // Throws std::invalid_argument, with the cause.
  explicit Cron(std::string_view text);

  // The first due time after `after`. Nothing if the calendar has none, as for the 30th of February.
  //
  // When clocks change, a text that names its hours fires once for each time that it names: just after the gap if that
  // time is skipped, and on the first pass if it repeats. A text for every hour keeps its pace through both.
  std::optional<base::Instant> next(base::Instant after, const intl::Zone& zone) const;

 private:
  void read_days(std::string_view field);
  void read_weekdays(std::string_view field);
  bool is_on(base::Date day) const;
  std::optional<base::Instant> next_on_wall_clock(base::Instant after) const;

  using Values = std::bitset<64>;
  Values seconds_;
  Values minutes_;
  Values hours_;
  Values days_;  // Bit 0 is the month's last.
  Values months_;
  Values weekdays_;  // Bit 7 × n + d is the month's nth day d, from Sunday as 0. With n = 0 it is any, and 6 the last.
  bool needs_both_days_ = false;
};

}  // namespace lockstep::model
