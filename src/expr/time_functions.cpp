// Functions of timestamps and durations.

#include <algorithm>
#include <cmath>

#include "expr/convert.h"
#include "expr/function.h"

namespace lockstep::expr {
namespace {

namespace chrono = std::chrono;
using base::day_of;
using base::Instant;

// Any step longer than these leaves the range of timestamps, and the calendar types hold any shorter one.
constexpr std::int64_t kMostYears = 10'000;
constexpr std::int64_t kMostDays = kMostYears * 366;
constexpr std::int64_t kMostMonths = kMostYears * 12;

constexpr std::pair<std::string_view, double> kMillisecondsIn[] = {
    {"h", 3'600'000}, {"m", 60'000}, {"s", 1000}, {"ms", 1}, {"us", 1e-3}, {"µs", 1e-3}, {"ns", 1e-6},
};

chrono::year_month_day calendar(Instant instant) { return day_of(instant); }
Instant today(const FunctionCall& call) { return call.clock.zone.day(call.clock.now); }

CelValue add_days(Instant instant, std::int64_t count, int direction = 1) {
  if (count < -kMostDays || count > kMostDays) return out_of_range();
  return make_instant(instant + chrono::days(count * direction));
}

CelValue add_months(const FunctionCall& call) {
  const std::int64_t count = call.integer(1);
  if (count < -kMostMonths || count > kMostMonths) return out_of_range();
  return make_instant(base::add_months(call.instant(0), chrono::months(count)));
}

CelValue days_between(const FunctionCall& call) {
  return std::int64_t{chrono::floor<chrono::days>(call.instant(1) - call.instant(0) + chrono::hours(12)).count()};
}

// A sign, then numbers with units, as in `-1h30m` or `1.5s`.
CelValue to_duration(const FunctionCall& call) {
  if (call[0].is<Duration>()) return call[0];
  if (!call[0].is<Text>()) return mismatch(call[0]);
  Text rest = call.text(0);
  const auto take = [&](std::size_t length) {
    const Text taken = rest.substr(0, length);
    rest.remove_prefix(taken.size());
    return taken;
  };
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) take(1);
  if (rest == "0") return Duration(0);

  constexpr Text kNumeric = "0123456789.";
  double total = 0;
  do {
    call.budget.spend(1);
    const auto count = parse_double(take(rest.find_first_not_of(kNumeric)));
    const auto unit =
        std::ranges::find(kMillisecondsIn, take(rest.find_first_of(kNumeric)), &std::pair<Text, double>::first);
    if (!count || unit == std::end(kMillisecondsIn)) return fault("cannot read the text as a duration");
    total += *count * unit->second;
  } while (!rest.empty());
  if (total > 0x1p53) return out_of_range();
  return make_duration(Duration(std::llround(negative ? -total : total)));
}

// What clocks show in a zone that is given by its name, or as an offset such as `-08:00`.
std::optional<Instant> wall_clock(Instant instant, Text zone, const FunctionCall& call) {
  constexpr std::size_t kStepsToFindZone = 200;
  if (zone.starts_with('+') || zone.starts_with('-')) {
    const auto epoch_there = base::parse_instant("1970-01-01T00:00" + std::string(zone));
    return epoch_there ? std::optional(instant - epoch_there->time_since_epoch()) : std::nullopt;
  }
  call.budget.spend(kStepsToFindZone);
  const auto named = call.clock.find_zone ? call.clock.find_zone(zone) : std::nullopt;
  return named ? std::optional(named->wall_clock(instant)) : std::nullopt;
}

// A part of a timestamp, in UTC unless a zone is given.
template <std::int64_t (*Part)(Instant)>
CelValue get(const FunctionCall& call) {
  const auto instant = instant_in(call[0]);
  if (!instant) return mismatch(call[0]);
  const auto shown = call.has(1) ? wall_clock(*instant, call.text(1), call) : instant;
  return shown ? Part(*shown) : fault("is given an unknown time zone");
}

// As in CEL, all but `date` and `year` count from 0, and the week starts on Sunday.
std::int64_t year(Instant instant) { return static_cast<int>(calendar(instant).year()); }
std::int64_t month(Instant instant) { return static_cast<unsigned>(calendar(instant).month()) - 1; }
std::int64_t date(Instant instant) { return static_cast<unsigned>(calendar(instant).day()); }
std::int64_t day_of_month(Instant instant) { return date(instant) - 1; }
std::int64_t day_of_week(Instant instant) { return chrono::weekday(day_of(instant)).c_encoding(); }
std::int64_t day_of_year(Instant instant) {
  return (day_of(instant) - base::Date(calendar(instant).year() / 1 / 1)).count();
}

template <typename Unit, typename Within>
std::int64_t time_part(Instant instant) {
  return (instant - chrono::floor<Within>(instant)) / Unit(1);
}

// A part of the time of day, or the whole length of a duration in that unit.
template <typename Unit, typename Within>
CelValue get_time(const FunctionCall& call) {
  if (call[0].is<Duration>() && !call.has(1)) return std::int64_t{*call[0].as<Duration>() / Unit(1)};
  return get<time_part<Unit, Within>>(call);
}

}  // namespace

std::vector<Function> time_functions() {
  using enum Takes;
  const auto converted = [](const FunctionCall& c) { return c[0]; };
  return {
      {Kind::call, "now", {}, [](const FunctionCall& c) { return make_instant(c.clock.now); }},
      {Kind::call, "today", {}, [](const FunctionCall& c) { return make_instant(today(c)); }},
      {Kind::call, "daysFromNow", {integer}, [](const FunctionCall& c) { return add_days(today(c), c.integer(0)); }},
      {Kind::call, "daysAgo", {integer}, [](const FunctionCall& c) { return add_days(today(c), c.integer(0), -1); }},
      {Kind::call, "date", {instant}, converted},
      {Kind::call, "datetime", {instant}, converted},
      {Kind::call, "timestamp", {instant}, converted},
      {Kind::call,
       "addDays",
       {instant, integer},
       [](const FunctionCall& c) { return add_days(c.instant(0), c.integer(1)); }},
      {Kind::call, "addMonths", {instant, integer}, add_months},
      {Kind::call, "daysBetween", {instant, instant}, days_between},
      {Kind::call, "duration", {any}, to_duration},
      {Kind::method, "getFullYear", {any, text}, get<year>, 1},
      {Kind::method, "getMonth", {any, text}, get<month>, 1},
      {Kind::method, "getDate", {any, text}, get<date>, 1},
      {Kind::method, "getDayOfMonth", {any, text}, get<day_of_month>, 1},
      {Kind::method, "getDayOfWeek", {any, text}, get<day_of_week>, 1},
      {Kind::method, "getDayOfYear", {any, text}, get<day_of_year>, 1},
      {Kind::method, "getHours", {any, text}, get_time<chrono::hours, chrono::days>, 1},
      {Kind::method, "getMinutes", {any, text}, get_time<chrono::minutes, chrono::hours>, 1},
      {Kind::method, "getSeconds", {any, text}, get_time<chrono::seconds, chrono::minutes>, 1},
      {Kind::method, "getMilliseconds", {any, text}, get_time<chrono::milliseconds, chrono::seconds>, 1},
  };
}

}  // namespace lockstep::expr
