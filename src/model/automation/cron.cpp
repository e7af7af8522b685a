#include "model/automation/cron.h"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::model {
namespace {

struct CronField {
  std::string_view noun;
  std::int64_t least;
  std::int64_t most;
  std::string_view names;  // From `least` on.
};

constexpr CronField kSecondField{"second", 0, 59};
constexpr CronField kMinuteField{"minute", 0, 59};
constexpr CronField kHourField{"hour", 0, 23};
constexpr CronField kDayField{"day", 1, 31};
constexpr CronField kMonthField{"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"};
constexpr CronField kWeekdayField{"weekday", 0, 7, "sun mon tue wed thu fri sat"};
constexpr CronField kWeekField{"week of the month", 1, 5};
constexpr std::size_t kLastWeek = 6;

constexpr auto kCronNicknames = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
    {"@monthly", "0 0 1 * *"},
    {"@weekly", "0 0 * * 0"},
    {"@daily", "0 0 * * *"},
    {"@hourly", "0 * * * *"},
});

std::size_t cron_value(std::string_view text, const CronField& field) {
  const std::vector<std::string_view> names = base::split(field.names, ' ');
  const auto name = text.empty() ? names.end() : std::ranges::find(names, text);
  const std::int64_t value =
      name != names.end() ? field.least + (name - names.begin()) : base::parse_integer(text).value_or(-1);
  if (value < field.least || value > field.most)
    throw std::invalid_argument(fmt::format("'{}' is no {} from {} to {}", text, field.noun, field.least, field.most));
  return static_cast<std::size_t>(value);
}

std::bitset<64> cron_values(std::string_view list, const CronField& field) {
  std::bitset<64> values;
  for (const std::string_view entry : base::split(list, ',')) {
    const std::size_t slash = entry.find('/');
    const std::string_view range = entry.substr(0, slash);
    const bool has_step = slash != std::string_view::npos;
    const std::size_t step = has_step ? cron_value(entry.substr(slash + 1), {"step", 1, field.most + 1}) : 1;
    auto first = static_cast<std::size_t>(field.least);
    auto last = static_cast<std::size_t>(field.most);
    if (range != "*" && range != "?") {
      const std::size_t dash = range.find('-');
      first = cron_value(range.substr(0, dash), field);
      if (dash != std::string_view::npos) last = cron_value(range.substr(dash + 1), field);
      if (dash == std::string_view::npos && !has_step) last = first;
    }
    if (last == 0 && first > 0 && field.noun == kWeekdayField.noun) last = 7;  // As in fri-sun.
    if (first > last) throw std::invalid_argument(fmt::format("the range '{}' runs backwards", range));
    for (std::size_t value = first; value <= last; value += step) values.set(value);
  }
  return values;
}

std::chrono::milliseconds offset_at(const intl::Zone& zone, base::Instant instant) {
  return zone.wall_clock(instant) - instant;
}

// The first instant after `from` at which the zone's offset is another. It must be another at `until`.
base::Instant change_between(const intl::Zone& zone, base::Instant from, base::Instant until) {
  const std::chrono::milliseconds offset = offset_at(zone, from);
  while (until - from > std::chrono::milliseconds(1)) {
    const base::Instant middle = from + (until - from) / 2;
    (offset_at(zone, middle) == offset ? from : until) = middle;
  }
  return until;
}

}  // namespace

Cron::Cron(std::string_view text) {
  std::string spaced = base::lower(base::trim(text));
  std::ranges::replace_if(spaced, base::is_space, ' ');
  for (const auto& [nickname, meaning] : kCronNicknames) {
    if (spaced == nickname) spaced = meaning;
  }
  std::vector<std::string_view> fields = base::split(spaced, ' ');
  std::erase(fields, "");
  if (fields.size() == 5) fields.insert(fields.begin(), "0");
  if (fields.size() != 6) throw std::invalid_argument("it needs five fields, or six with seconds first");

  seconds_ = cron_values(fields[0], kSecondField);
  minutes_ = cron_values(fields[1], kMinuteField);
  hours_ = cron_values(fields[2], kHourField);
  read_days(fields[3]);
  months_ = cron_values(fields[4], kMonthField);
  read_weekdays(fields[5]);
  needs_both_days_ = base::has_word("* ?", fields[3]) || base::has_word("* ?", fields[5]);
}

void Cron::read_days(std::string_view field) {
  for (const std::string_view entry : base::split(field, ','))
    days_ |= entry == "l" ? Values(1) : cron_values(entry, kDayField);
}

void Cron::read_weekdays(std::string_view field) {
  for (std::string_view entry : base::split(field, ',')) {
    std::size_t week = 0;
    if (const std::size_t mark = entry.find('#'); mark != std::string_view::npos) {
      week = cron_value(entry.substr(mark + 1), kWeekField);
      entry = entry.substr(0, mark);
    } else if (entry.ends_with('l')) {
      week = kLastWeek;
      entry.remove_suffix(1);
    }
    const Values days = cron_values(entry, kWeekdayField);
    for (std::size_t day = 0; day <= 7; ++day) {
      if (days[day]) weekdays_.set(7 * week + day % 7);
    }
  }
}

bool Cron::is_on(base::Date day) const {
  const std::chrono::year_month_day date(day);
  if (!months_[static_cast<unsigned>(date.month())]) return false;
  const std::size_t number = static_cast<unsigned>(date.day());
  const std::size_t length = static_cast<unsigned>((date.year() / date.month() / std::chrono::last).day());
  const std::size_t weekday = std::chrono::weekday(day).c_encoding();

  const bool has_day = days_[number] || (number == length && days_[0]);
  const bool has_weekday = weekdays_[weekday] || weekdays_[7 * ((number + 6) / 7) + weekday] ||
                           (number + 7 > length && weekdays_[7 * kLastWeek + weekday]);
  return needs_both_days_ ? has_day && has_weekday : has_day || has_weekday;
}

std::optional<base::Instant> Cron::next_on_wall_clock(base::Instant after) const {
  constexpr std::chrono::years kCalendarCycle{41};  // The longest wait for a 29th of February on a given weekday.
  const auto first = std::chrono::floor<std::chrono::seconds>(after) + std::chrono::seconds(1);
  base::Date day = base::day_of(first);
  auto second = static_cast<std::size_t>((first - day).count());
  for (; day < first + kCalendarCycle; day += std::chrono::days(1), second = 0) {
    if (!is_on(day)) continue;
    while (second < 86'400) {
      if (!hours_[second / 3600]) {
        second += 3600 - second % 3600;
      } else if (!minutes_[second / 60 % 60]) {
        second += 60 - second % 60;
      } else if (!seconds_[second % 60]) {
        ++second;
      } else {
        return day + std::chrono::seconds(second);
      }
    }
  }
  return std::nullopt;
}

std::optional<base::Instant> Cron::next(base::Instant after, const intl::Zone& zone) const {
  if (hours_.count() < 24) {
    for (auto wall = next_on_wall_clock(zone.wall_clock(after)); wall; wall = next_on_wall_clock(*wall)) {
      base::Instant due = zone.instant_at(*wall);
      if (const auto gap = zone.wall_clock(due) - *wall; gap.count() > 0) due = change_between(zone, due - gap, due);
      if (due > after) return due;
    }
    return std::nullopt;
  }
  // Each stretch of one offset is searched by itself, so an hour that repeats is searched twice.
  for (base::Instant from = after + std::chrono::milliseconds(1);;) {
    const std::chrono::milliseconds offset = offset_at(zone, from);
    const std::optional<base::Instant> wall = next_on_wall_clock(from + offset - std::chrono::milliseconds(1));
    if (!wall) return std::nullopt;
    if (offset_at(zone, *wall - offset) == offset) return *wall - offset;
    from = change_between(zone, from, *wall - offset);
  }
}

}  // namespace lockstep::model
