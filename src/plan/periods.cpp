#include "plan/periods.h"

#include <fmt/core.h>

#include "api/dataset.h"
#include "base/text.h"
#include "plan/tokens.h"

namespace lockstep::plan {
namespace {

namespace chrono = std::chrono;
using base::Date;
using base::day_of;
using base::Instant;
using Civil = chrono::year_month_day;

constexpr chrono::milliseconds kTick{1};

int months_in(std::string_view unit) { return unit == "year" ? 12 : unit == "quarter" ? 3 : unit == "month" ? 1 : 0; }
int days_in(std::string_view unit) { return unit == "week" ? 7 : 1; }
Instant minus_year(Instant instant) { return base::add_months(instant, chrono::months(-12)); }

}  // namespace

Period Period::around(Date day, std::string_view unit) {
  const auto months = static_cast<unsigned>(months_in(unit));
  if (months == 0) return {unit, unit == "week" ? day - (chrono::weekday(day) - chrono::Monday) : day};
  const Civil date(day);
  const auto month = static_cast<unsigned>(date.month());
  return {unit, date.year() / chrono::month(month - (month - 1) % months) / 1};
}

std::optional<Period> Period::named(std::string_view name, std::string_view unit) {
  // The 4th of January is in the first period of every kind, ISO weeks too.
  const std::optional<Date> day =
      base::parse_date(unit == "day" ? std::string(name) : fmt::format("{:.4}-01-04", name));
  if (!day) return std::nullopt;
  const bool is_numbered = unit != "day" && unit != "year";
  const auto number = is_numbered ? base::parse_integer(name.substr(name.find_last_of("-WQ") + 1)) : 1;
  if (!number || *number < 1 || *number > 53) return std::nullopt;
  return around(*day, unit).after(static_cast<int>(*number) - 1);
}

std::string Period::name() const {
  if (unit == "day") return base::format_date(start);
  // A week belongs to the year of its Thursday.
  const Date day = unit == "week" ? start + chrono::days(3) : start;
  const Civil date(day);
  const auto year = static_cast<int>(date.year());
  const auto month = static_cast<unsigned>(date.month());
  if (unit == "week") return fmt::format("{:04}-W{:02}", year, (day - Date(date.year() / 1 / 1)).count() / 7 + 1);
  if (unit == "month") return fmt::format("{:04}-{:02}", year, month);
  return unit == "quarter" ? fmt::format("{:04}-Q{}", year, (month + 2) / 3) : fmt::format("{:04}", year);
}

Period Period::after(int periods) const {
  if (months_in(unit) == 0) return {unit, start + chrono::days(periods * days_in(unit))};
  return {unit, Civil(start) + chrono::months(periods * months_in(unit))};
}

int Period::since(const Period& earlier) const {
  if (months_in(unit) == 0) return static_cast<int>((start - earlier.start).count()) / days_in(unit);
  const auto month_of = [](const Civil& date) { return date.year() / date.month(); };
  return static_cast<int>((month_of(start) - month_of(earlier.start)).count()) / months_in(unit);
}

Window::Window(const Context& context, const model::FieldSchema& field, const std::string& first,
               const std::string& last)
    : zone_(context.zone), is_of_dates_(field.storage == model::Storage::date) {
  const auto read = [&](const std::string& given) {
    const std::optional<std::string_view> token = token_in(given);
    const std::string text = token ? value_of_token(context, *token) : given;
    const bool is_day = is_of_dates_ || text.size() == 10;
    const std::optional<Instant> instant =
        is_day ? std::optional<Instant>(base::parse_date(text)) : context.zone.parse(text);
    if (!instant) throw Error(api::kDateRangeUnknown, fmt::format("'{}' in a dateRange is not a date.", given));
    return std::pair(*instant, is_day);
  };
  const auto [from, starts_with_day] = read(first);
  const auto [to, ends_with_day] = read(last);
  is_in_days_ = starts_with_day && ends_with_day;
  from_ = from;
  until_ = ends_with_day ? to + chrono::days(1) : to + kTick;
  if (starts_with_day && !is_in_days_) from_ = zone_.instant_at(from_);
  if (ends_with_day && !is_in_days_) until_ = zone_.instant_at(until_);
  if (until_ <= from_) {
    throw Error(api::kDateRangeUnknown, fmt::format("The dateRange from '{}' to '{}' runs backwards.", first, last));
  }
}

Window Window::span_before() const {
  Window before = *this;
  before.from_ = from_ - (until_ - from_);
  before.until_ = from_;
  return before;
}

Window Window::year_before() const {
  Window before = *this;
  before.from_ = minus_year(from_);
  before.until_ = std::max(minus_year(until_), minus_year(until_ - kTick) + kTick);
  return before;
}

Date Window::first_day() const { return is_in_days_ ? day_of(from_) : zone_.day(from_); }

Date Window::last_day() const { return is_in_days_ ? day_of(until_ - kTick) : zone_.day(until_ - kTick); }

Instant Window::instant_of(Instant bound) const {
  return is_in_days_ && !is_of_dates_ ? zone_.instant_at(bound) : bound;
}

api::Filter Window::filter(const std::string& path) const {
  const Instant first = std::max(instant_of(from_), base::kYears.from);
  const Instant last = std::min(instant_of(until_), base::kYears.until) - kTick;
  if (last < first) return {api::Operator::any};
  return {.children = {{api::Operator::greater_or_equal, path, base::format_instant(first)},
                       {api::Operator::less_or_equal, path, base::format_instant(last)}}};
}

std::optional<Period> counterpart(const Period& period, const Window& before, const Window& now, bool is_year_before) {
  const auto around = [&](Date day) { return Period::around(day, period.unit); };
  Period moved = period.after(around(now.last_day()).since(around(before.last_day())));
  if (is_year_before && period.unit == "day") {
    const Civil date = Civil(period.start) + chrono::years(1);
    if (!date.ok()) return std::nullopt;
    moved.start = date;
  }
  return moved.start < around(now.first_day()).start ? std::nullopt : std::optional(moved);
}

std::string start_of_day(const model::FieldSchema& field, const intl::Zone& zone, Date day) {
  return field.storage == model::Storage::date ? base::format_date(day) : base::format_instant(zone.instant_at(day));
}

}  // namespace lockstep::plan
