#include "transfer/dates.h"

#include <array>
#include <initializer_list>

#include "base/text.h"

namespace lockstep::transfer {
namespace {

namespace chrono = std::chrono;

// A run of digits, or the name of a month.
struct DatePart {
  int value = 0;
  std::size_t digits = 0;
  bool is_name = false;
};

bool take(std::string_view& text, std::initializer_list<std::string_view> words) {
  for (const std::string_view word : words) {
    if (text.empty() || (text.front() | 0x20) != (word.front() | 0x20)) continue;
    if (!base::equals_ignoring_case(text.substr(0, word.size()), word)) continue;
    text.remove_prefix(word.size());
    return true;
  }
  return false;
}

void skip_spaces(std::string_view& text) {
  while (take(text, {" ", "\u00A0", "\u202F"})) continue;
}

DatePart take_date_digits(std::string_view& text, std::size_t most) {
  DatePart part;
  for (; part.digits < most && !text.empty() && base::is_digit(text.front()); ++part.digits) {
    part.value = part.value * 10 + (text.front() - '0');
    text.remove_prefix(1);
  }
  return part;
}

DatePart take_part(std::string_view& text) {
  constexpr std::string_view kMonths[] = {"january", "february", "march",     "april",   "may",      "june",
                                          "july",    "august",   "september", "october", "november", "december"};
  if (const DatePart number = take_date_digits(text, 9); number.digits > 0) {
    if (number.digits <= 2 && take(text, {"st", "nd", "rd", "th"})) take(text, {" of"});
    return number;
  }
  std::size_t length = 0;
  while (length < text.size() && base::is_lower(static_cast<char>(text[length] | 0x20))) ++length;
  const std::string name = base::lower(text.substr(0, length));
  for (int month = 0; month < 12 && length >= 3; ++month) {
    if (!kMonths[month].starts_with(name)) continue;
    text.remove_prefix(length);
    return {.value = month + 1, .is_name = true};
  }
  return {};
}

// Leaves the text as it is unless it starts with the name of a day.
std::optional<chrono::weekday> take_weekday(std::string_view& text) {
  constexpr std::string_view kDays[] = {"sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"};
  const std::string name = base::lower(text.substr(0, std::min<std::size_t>(text.find_first_of(" ,."), 10)));
  for (unsigned day = 0; day < 7 && name.size() >= 3; ++day) {
    if (!kDays[day].starts_with(name)) continue;
    text.remove_prefix(name.size());
    while (take(text, {" ", ",", "."})) continue;
    return chrono::weekday(day);
  }
  return std::nullopt;
}

std::optional<base::Date> make_date(DatePart year, DatePart month, DatePart day) {
  const auto is_short = [](DatePart part) { return part.digits == 1 || part.digits == 2; };
  if ((year.digits != 2 && year.digits != 4) || !(month.is_name || is_short(month)) || !is_short(day)) {
    return std::nullopt;
  }
  if (year.digits == 2) year.value += year.value < 50 ? 2000 : 1900;
  const chrono::year_month_day date = chrono::year(year.value) / month.value / day.value;
  return year.value > 0 && date.ok() ? std::optional<base::Date>(date) : std::nullopt;
}

std::optional<base::Date> take_date(std::string_view& text, DateOrder order) {
  std::array<DatePart, 3> parts{take_part(text)};
  if (const int packed = parts[0].value; parts[0].digits == 8) {
    const bool is_plausible = packed >= 1900'00'00 && packed < 2200'00'00;
    return is_plausible ? make_date({packed / 10'000, 4}, {packed / 100 % 100, 2}, {packed % 100, 2}) : std::nullopt;
  }
  bool has_bare_space = false;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (!take(text, {"-", "/", ".", ",", "年", "月"})) has_bare_space = true;
    skip_spaces(text);
    parts[i] = take_part(text);
  }
  take(text, {"日"});

  const auto [first, second, third] = parts;
  if (has_bare_space && !first.is_name && !second.is_name) return std::nullopt;
  if (first.digits == 4) return make_date(first, second, third);
  if (first.is_name || (order == DateOrder::mdy && !second.is_name)) return make_date(third, first, second);
  if (second.is_name || order == DateOrder::dmy) return make_date(third, second, first);
  return make_date(first, second, third);
}

std::optional<chrono::milliseconds> take_time(std::string_view& text) {
  const auto take_sixtieths = [&]() -> std::optional<int> {
    const DatePart part = take_date_digits(text, 2);
    return part.digits == 2 && part.value < 60 ? std::optional(part.value) : std::nullopt;
  };
  DatePart hour = take_date_digits(text, 2);
  const bool has_minutes = take(text, {":"});
  const auto minute = has_minutes ? take_sixtieths() : 0;
  const bool has_seconds = has_minutes && take(text, {":"});
  const auto second = has_seconds ? take_sixtieths() : 0;
  if (hour.digits == 0 || !minute || !second) return std::nullopt;

  DatePart fraction;
  if (has_seconds && take(text, {".", ","})) {
    fraction = take_date_digits(text, 3);
    if (fraction.digits == 0) return std::nullopt;
    for (; fraction.digits < 3; ++fraction.digits) fraction.value *= 10;
    take_date_digits(text, 9);
  }
  skip_spaces(text);
  const bool is_pm = take(text, {"pm", "p.m."});
  if (is_pm || take(text, {"am", "a.m."})) {
    if (hour.value < 1 || hour.value > 12) return std::nullopt;
    hour.value = hour.value % 12 + (is_pm ? 12 : 0);
  } else if (!has_minutes || hour.value > 23) {
    return std::nullopt;
  }
  return chrono::hours(hour.value) + chrono::minutes(*minute) + chrono::seconds(*second) +
         chrono::milliseconds(fraction.value);
}

// Leaves the text as it is if that is no offset.
std::optional<chrono::minutes> take_offset(std::string_view& text) {
  if (take(text, {"z", "utc", "gmt"}) && text.empty()) return chrono::minutes(0);
  std::string_view rest = text;
  const bool is_west = take(rest, {"-"});
  if (!is_west && !take(rest, {"+"})) return std::nullopt;
  const DatePart hour = take_date_digits(rest, 2);
  const bool has_minutes = take(rest, {":"}) || !rest.empty();
  const DatePart minute = take_date_digits(rest, 2);
  if (hour.digits == 0 || hour.value > 23 || (has_minutes && minute.digits != 2) || minute.value > 59) {
    return std::nullopt;
  }
  text = rest;
  return chrono::minutes((hour.value * 60 + minute.value) * (is_west ? -1 : 1));
}

}  // namespace

std::optional<Moment> read_moment(std::string_view text, DateOrder order) {
  const auto weekday = take_weekday(text);
  const auto day = take_date(text, order);
  if (!day || (weekday && *weekday != chrono::weekday(*day))) return std::nullopt;
  if (text.empty()) return Moment{*day};

  if (!take(text, {"t", ",", " ", "\u00A0"})) return std::nullopt;
  skip_spaces(text);
  take(text, {"at ", "@ "});
  const auto time = take_time(text);
  skip_spaces(text);
  // An offset is in brackets, as in `(GMT+1)`, or has the name of its zone after it, as JavaScript prints it.
  if (const std::size_t open = text.find('(');
      open != std::string_view::npos && text.ends_with(')') && !text.ends_with("()"))
    text = base::trim(open == 0 ? text.substr(1, text.size() - 2) : text.substr(0, open));
  const auto offset = take_offset(text);
  return time && text.empty() ? std::optional(Moment{*day, *time, offset}) : std::nullopt;
}

std::optional<chrono::milliseconds> read_time(std::string_view text) {
  const auto time = take_time(text);
  return text.empty() ? time : std::nullopt;
}

}  // namespace lockstep::transfer
