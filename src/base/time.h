#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

// Calendar time, in UTC and to the millisecond. Nothing here reads the machine's zone or locale.
namespace lockstep::base {

using Instant = std::chrono::sys_time<std::chrono::milliseconds>;
using Date = std::chrono::sys_days;

Instant now();

inline Date day_of(Instant instant) { return std::chrono::floor<std::chrono::days>(instant); }

// Keeps the time of day. A day that the month lacks becomes its last. The result's year must be within ±32767.
Instant add_months(Instant instant, std::chrono::months count);

std::string format_instant(Instant instant);                        // 2024-03-01T21:30:00.123Z
std::string format_date(Date date);                                 // 2024-03-01
std::string format_time(std::chrono::milliseconds since_midnight);  // 21:30:00, with .123 unless that is zero

// ISO 8601 in the years 1 to 9999, with `T` or a space. No zone means UTC, and no time means midnight.
std::optional<Instant> parse_instant(std::string_view text);

// A date, or the day as written in a timestamp.
std::optional<Date> parse_date(std::string_view text);

// HH:MM[:SS[.fff]]
std::optional<std::chrono::milliseconds> parse_time(std::string_view text);

// The instants from `from` up to, and not including, `until`.
struct Interval {
  Instant from = Instant::min();
  Instant until = Instant::max();

  bool contains(Instant instant) const { return from <= instant && instant < until; }
};

// The years 1 to 9999, which both stores can hold.
inline constexpr Interval kYears{Date(std::chrono::year(1) / 1 / 1), Date(std::chrono::year(10'000) / 1 / 1)};

}  // namespace lockstep::base
