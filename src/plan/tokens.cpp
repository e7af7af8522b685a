#include "plan/tokens.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "plan/periods.h"
#include "plan/plan_errors.h"

namespace lockstep::plan {
namespace {

namespace chrono = std::chrono;
using base::Date;
using Words = std::vector<std::string_view>;

constexpr std::int64_t kMaxSteps = 1'000'000;

// Nothing for a unit that is not one of the calendar's, or for a step of more than 9999 years.
std::optional<Date> step(Date day, int count, std::string_view unit) {
  if (unit == "day" || unit == "week") return day + chrono::days(unit == "day" ? count : count * 7);
  const int months = unit == "month" ? 1 : unit == "quarter" ? 3 : unit == "year" ? 12 : 0;
  if (months == 0 || std::abs(count * months) > 12 * 9999) return std::nullopt;
  return base::day_of(base::add_months(day, chrono::months(count * months)));
}

// [current|last|next] PERIOD start|end
std::optional<std::string> edge_of_period(Date today, Words words) {
  if (words.size() == 2) words.insert(words.begin(), "current");
  if (words.size() != 3 || !base::has_word("current last next", words[0]) ||
      !base::has_word("week month quarter year", words[1]) || !base::has_word("start end", words[2])) {
    return std::nullopt;
  }
  const int periods = words[0] == "last" ? -1 : words[0] == "next" ? 1 : 0;
  const int is_end = words[2] == "end" ? 1 : 0;
  return base::format_date(Period::around(today, words[1]).after(periods + is_end).start - chrono::days(is_end));
}

// N UNIT ago|from now
std::optional<std::string> distance(base::Instant now, Date today, const Words& words) {
  const bool is_ago = words.size() == 3 && words[2] == "ago";
  const bool is_ahead = words.size() == 4 && words[2] == "from" && words[3] == "now";
  const std::int64_t steps = base::parse_integer(words[0]).value_or(-1);
  if ((!is_ago && !is_ahead) || steps < 0 || steps > kMaxSteps) return std::nullopt;
  const auto count = static_cast<int>(is_ago ? -steps : steps);
  const std::string_view unit = words[1].substr(0, words[1].size() - (words[1].ends_with('s') ? 1 : 0));
  if (unit == "minute") return base::format_instant(now + chrono::minutes(count));
  if (unit == "hour") return base::format_instant(now + chrono::hours(count));
  const std::optional<Date> day = step(today, count, unit);
  return day ? std::optional(base::format_date(*day)) : std::nullopt;
}

}  // namespace

std::optional<std::string_view> token_in(std::string_view operand) {
  if (operand.starts_with('$')) operand.remove_prefix(1);
  if (operand.size() < 3 || operand.front() != '{' || operand.back() != '}') return std::nullopt;
  const std::string_view name = operand.substr(1, operand.size() - 2);
  const bool is_plain = std::ranges::all_of(name, [](char c) { return base::is_alphanumeric(c) || c == '_'; });
  return is_plain ? std::optional(name) : std::nullopt;
}

std::string value_of_token(const Context& context, std::string_view name) {
  if (name == "current_user_id") return context.caller.user_id();
  if (name == "current_org_id") return context.caller.principal().organization;
  if (name == "now") return base::format_instant(context.now);
  const Date today = context.zone.day(context.now);
  if (name == "today") return base::format_date(today);
  if (name == "yesterday") return base::format_date(today - chrono::days(1));
  if (name == "tomorrow") return base::format_date(today + chrono::days(1));
  const Words words = base::split(name, '_');
  if (std::optional<std::string> day = edge_of_period(today, words)) return std::move(*day);
  if (std::optional<std::string> moment = distance(context.now, today, words)) return std::move(*moment);
  throw Error(errors::kFilterTokenUnknown,
              fmt::format("{{{}}} is not a filter token. Some that are: {{today}}, {{now}}, {{last_month_start}}, "
                          "{{30_days_ago}}, {{current_user_id}}.",
                          name));
}

}  // namespace lockstep::plan
