#pragma once

#include <optional>

#include "plan/condition.h"

// Spans of time, and the named periods into which dates are grouped.
namespace lockstep::plan {

// A day, week, month, quarter or year.
struct Period {
  std::string_view unit;
  base::Date start;

  static Period around(base::Date day, std::string_view unit);

  // From `2024-01-15`, `2024-W03`, `2024-01`, `2024-Q1` or `2024`. Nothing if the name is not one of that unit.
  static std::optional<Period> named(std::string_view name, std::string_view unit);

  std::string name() const;
  Period after(int periods) const;
  int since(const Period& earlier) const;  // In periods.
};

// A range of a date or datetime field.
class Window {
 public:
  // Both ends are included. Each is a day in the context's zone, an instant or a token. Throws Error.
  Window(const Context& context, const model::FieldSchema& field, const std::string& first, const std::string& last);

  Window span_before() const;
  Window year_before() const;

  base::Date first_day() const;
  base::Date last_day() const;

  // The rows within it, as a filter on the field at this path.
  api::Filter filter(const std::string& path) const;

 private:
  base::Instant instant_of(base::Instant bound) const;

  intl::Zone zone_;
  // If so, the bounds are midnights on the wall clock, so a day stays a day across clock changes.
  bool is_in_days_ = true;
  bool is_of_dates_;
  base::Instant from_;
  base::Instant until_;
};

// The period of `now` that stands where `period` does in `before`. Nothing if there is none.
std::optional<Period> counterpart(const Period& period, const Window& before, const Window& now, bool is_year_before);

// Where a day starts, in the stored form of a date or datetime field.
std::string start_of_day(const model::FieldSchema& field, const intl::Zone& zone, base::Date day);

}  // namespace lockstep::plan
