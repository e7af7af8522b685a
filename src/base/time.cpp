#include "base/time.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::base {
namespace {

namespace chrono = std::chrono;
using chrono::milliseconds;

bool take(std::string_view& text, char wanted) {
  if (!text.starts_with(wanted)) return false;
  text.remove_prefix(1);
  return true;
}

// Takes exactly `width` digits whose value is at most `limit`.
std::optional<int> take_number(std::string_view& text, std::size_t width, int limit) {
  if (text.size() < width) return std::nullopt;
  int value = 0;
  for (const char c : text.substr(0, width)) {
    if (!is_digit(c)) return std::nullopt;
    value = value * 10 + (c - '0');
  }
  text.remove_prefix(width);
  return value <= limit ? std::optional(value) : std::nullopt;
}

std::optional<Date> take_date(std::string_view& text) {
  const auto year = take_number(text, 4, 9999);
  const auto month = take(text, '-') ? take_number(text, 2, 12) : std::nullopt;
  const auto day = take(text, '-') ? take_number(text, 2, 31) : std::nullopt;
  if (!year || !month || !day || *year == 0) return std::nullopt;
  const chrono::year_month_day date = chrono::year(*year) / *month / *day;
  return date.ok() ? std::optional<Date>(date) : std::nullopt;
}

std::optional<milliseconds> take_time(std::string_view& text) {
  const auto hour = take_number(text, 2, 23);
  const auto minute = take(text, ':') ? take_number(text, 2, 59) : std::nullopt;
  if (!hour || !minute) return std::nullopt;
  milliseconds time = chrono::hours(*hour) + chrono::minutes(*minute);
  if (!take(text, ':')) return time;

  const auto second = take_number(text, 2, 59);
  if (!second) return std::nullopt;
  time += chrono::seconds(*second);
  if (!take(text, '.')) return time;

  if (text.empty() || !is_digit(text.front())) return std::nullopt;
  for (int weight = 100; !text.empty() && is_digit(text.front()); weight /= 10) {
    time += milliseconds((text.front() - '0') * weight);
    text.remove_prefix(1);
  }
  return time;
}

// Takes nothing, `Z`, or ±HH[[:]MM].
std::optional<chrono::minutes> take_offset(std::string_view& text) {
  if (text.empty() || take(text, 'Z') || take(text, 'z')) return chrono::minutes(0);
  const bool west = take(text, '-');
  if (!west && !take(text, '+')) return std::nullopt;
  const auto hour = take_number(text, 2, 23);
  const auto minute = take(text, ':') || !text.empty() ? take_number(text, 2, 59) : 0;
  if (!hour || !minute) return std::nullopt;
  return chrono::minutes((*hour * 60 + *minute) * (west ? -1 : 1));
}

}  // namespace

Instant now() { return chrono::floor<milliseconds>(chrono::system_clock::now()); }

Instant add_months(Instant instant, chrono::months count) {
  chrono::year_month_day day = chrono::year_month_day(day_of(instant)) + count;
  if (!day.ok()) day = day.year() / day.month() / chrono::last;
  return Date(day) + (instant - day_of(instant));
}

std::string format_instant(Instant instant) {
  const Date date = day_of(instant);
  const chrono::year_month_day day(date);
  const auto ms = (instant - date).count();
  std::string text = "0000-00-00T00:00:00.000Z";
  const auto put = [&](std::size_t end, std::int64_t number) {
    for (; number > 0; number /= 10) text[--end] = static_cast<char>('0' + number % 10);
  };
  put(7, static_cast<unsigned>(day.month()));
  put(10, static_cast<unsigned>(day.day()));
  put(13, ms / 3'600'000);
  put(16, ms / 60'000 % 60);
  put(19, ms / 1000 % 60);
  put(23, ms % 1000);
  const int year = static_cast<int>(day.year());
  if (year < 0 || year > 9999) return fmt::format("{:04}{}", year, text.substr(4));
  put(4, year);
  return text;
}

std::string format_date(Date date) {
  const std::string midnight = format_instant(date);
  return midnight.substr(0, midnight.find('T'));
}

std::string format_time(milliseconds since_midnight) {
  const auto ms = since_midnight.count();
  const std::string time = fmt::format("{:02}:{:02}:{:02}", ms / 3'600'000, ms / 60'000 % 60, ms / 1000 % 60);
  return ms % 1000 == 0 ? time : fmt::format("{}.{:03}", time, ms % 1000);
}

std::optional<Instant> parse_instant(std::string_view text) {
  const auto date = take_date(text);
  if (!date) return std::nullopt;
  if (text.empty()) return *date;
  if (!take(text, 'T') && !take(text, 't') && !take(text, ' ')) return std::nullopt;
  const auto time = take_time(text);
  const auto offset = take_offset(text);
  if (!time || !offset || !text.empty()) return std::nullopt;

  const Instant instant = *date + *time - *offset;
  return kYears.contains(instant) ? std::optional(instant) : std::nullopt;
}

std::optional<Date> parse_date(std::string_view text) { return parse_instant(text) ? take_date(text) : std::nullopt; }

std::optional<milliseconds> parse_time(std::string_view text) {
  const auto time = take_time(text);
  return text.empty() ? time : std::nullopt;
}

}  // namespace lockstep::base
