#pragma once

#include <optional>
#include <string_view>

#include "base/time.h"
#include "intl/zone.h"
#include "json/value.h"

namespace lockstep::expr {

// The variables of an evaluation, which asks for a value when it needs it, and at most once.
// Every number is read as a double. A value must not hold `json::verbatim` text.
class Activation {
 public:
  virtual ~Activation() = default;

  // For `variable.name`. An empty field is null. Given nothing, the evaluation looks in the whole variable.
  virtual std::optional<json::Value> field(std::string_view variable, std::string_view name) const = 0;

  // Nothing if the variable is not bound, as `previous` is not on an insert.
  virtual std::optional<json::Value> whole(std::string_view variable) const = 0;
};

struct Clock {
  base::Instant now;
  intl::Zone zone;  // Decides which day is `today()`.

  // Finds the zone in `t.getHours('Asia/Tokyo')` and its kin. Without it, they take only offsets such as `+09:00`.
  // It is the caller's to give, because `intl::Zone::named` reads the disk.
  std::optional<intl::Zone> (*find_zone)(std::string_view name) = nullptr;
};

}  // namespace lockstep::expr
