#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "base/time.h"

namespace lockstep::intl {

// An IANA time zone. The default is UTC. Cheap to copy; any thread may use it.
class Zone {
 public:
  Zone() = default;

  // Nothing for a name that the system's zone database lacks.
  static std::optional<Zone> named(std::string_view name);

  // What clocks there show at an instant, as the instant at which UTC shows the same.
  base::Instant wall_clock(base::Instant instant) const;
  base::Date day(base::Instant instant) const { return base::day_of(wall_clock(instant)); }

  // The reverse. A time that is shown twice or skipped is read with the offset from before the change.
  base::Instant instant_at(base::Instant wall_clock) const;

 private:
  struct Rules;

  std::shared_ptr<const Rules> rules_;  // Null for UTC.
};

}  // namespace lockstep::intl
