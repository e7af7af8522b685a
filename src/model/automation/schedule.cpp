#include "model/automation/schedule.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/text.h"

namespace lockstep::model {
namespace {

// Any time that is this far off can still be stored.
constexpr std::chrono::milliseconds kLongestWait = std::chrono::years(1000);

std::optional<double> double_in(std::string_view text) {
  const std::optional<base::Decimal> number = base::Decimal::parse(text);
  return number ? number->to_double() : std::nullopt;
}

// Adds up `1H30M` and the like. `units` has the letters in their order, and `lengths` their milliseconds.
std::optional<double> sum_of_units(std::string_view text, std::string_view units,
                                   std::initializer_list<double> lengths) {
  double sum = 0;
  for (std::size_t i = 0; i < units.size(); ++i) {
    const std::size_t end = text.find(units[i]);
    if (end == std::string_view::npos) continue;
    const std::optional<double> count = double_in(text.substr(0, end));
    if (!count || *count < 0) return std::nullopt;
    sum += *count * std::data(lengths)[i];
    text.remove_prefix(end + 1);
  }
  return text.empty() ? std::optional(sum) : std::nullopt;
}

// Throws std::invalid_argument.
Schedule cron_schedule(const json::Value& expression, const json::Value& zone_name) {
  Schedule schedule{.type = "cron",
                    .expression = (expression.is_object() ? expression["source"] : expression).string(),
                    .zone_name = zone_name.is_null() ? "UTC" : zone_name.string()};
  const std::optional<intl::Zone> zone = intl::Zone::named(schedule.zone_name);
  if (!zone) throw std::invalid_argument(fmt::format("'{}' is no IANA time zone", schedule.zone_name));
  schedule.zone = *zone;
  if (!schedule.rule.emplace<Cron>(schedule.expression).next(base::Instant(), *zone))
    throw std::invalid_argument("the calendar has no such day");
  return schedule;
}

Schedule read_schedule(const json::Value& written) {
  if (written.is_string() || written["dialect"] == "cron") return cron_schedule(written, {});
  // Studio writes a cron schedule without its type.
  if (written["type"] == "cron" || (written["type"].is_null() && !written["expression"].is_null()))
    return cron_schedule(written["expression"], written["timezone"]);
  if (written["type"] == "interval") {
    const std::chrono::milliseconds interval(written["intervalMs"].integer().value_or(0));
    if (interval.count() < 1 || interval > kLongestWait)
      throw std::invalid_argument("intervalMs must be a whole number, from 1 up to a thousand years");
    return {interval, {}, "interval", std::to_string(interval.count())};
  }
  if (written["type"] != "once")
    throw std::invalid_argument("it must be a cron text, or of type cron, interval or once");
  const std::optional<base::Instant> at = base::parse_instant(written["at"].string());
  if (!at) throw std::invalid_argument("`at` must be an ISO 8601 time");
  return {*at, {}, "once", base::format_instant(*at)};
}

}  // namespace

std::optional<base::Instant> Schedule::first(base::Instant now) const {
  const auto* once = std::get_if<base::Instant>(&rule);
  return once != nullptr ? *once : next(now, now);
}

std::optional<base::Instant> Schedule::next(base::Instant due, base::Instant now) const {
  now = std::max(now, due);
  if (const auto* cron = std::get_if<Cron>(&rule)) return cron->next(now, zone);
  const auto* interval = std::get_if<std::chrono::milliseconds>(&rule);
  if (interval == nullptr) return std::nullopt;
  return due + ((now - due) / *interval + 1) * *interval;
}

std::optional<Schedule> compile_schedule(const json::Value& written, const std::string& path, Issues& issues) {
  try {
    return read_schedule(written);
  } catch (const std::invalid_argument& error) {
    issues.push_back({path, "schedule-invalid", fmt::format("The schedule cannot be read: {}.", error.what()), true});
    return std::nullopt;
  }
}

std::chrono::milliseconds RetryPolicy::delay(std::int64_t failures, double chance) const {
  const double grown = static_cast<double>(backoff.count()) * std::pow(multiplier, static_cast<double>(failures - 1));
  const double capped = backoff.count() == 0 ? 0 : std::min(grown, static_cast<double>(longest.count()));
  return std::chrono::milliseconds(std::llround(has_jitter ? capped * (1 + chance) / 2 : capped));
}

RetryPolicy compile_retry_policy(const DefinitionReader& definition) {
  constexpr std::int64_t kMostRetries = 10;
  RetryPolicy policy;
  policy.retries = definition.count("maxRetries").value_or(0);
  if (policy.retries > kMostRetries)
    definition.fail("maxRetries", "too_big", fmt::format("There may be {} retries at most.", kMostRetries));
  const auto wait = [&](std::string_view key, std::chrono::milliseconds usual) {
    return std::min(std::chrono::milliseconds(definition.count(key).value_or(usual.count())), kLongestWait);
  };
  policy.backoff = wait("backoffMs", policy.backoff);
  policy.longest = wait("maxRetryDelayMs", policy.longest);
  policy.multiplier = std::max(double_in(definition["backoffMultiplier"].number_text()).value_or(1), 1.0);
  policy.has_jitter = definition.flag("jitter");
  return policy;
}

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  std::optional<double> length = double_in(text);
  if (text.starts_with('P') && text.size() > 2 && !text.ends_with('T')) {
    const std::size_t time = std::min(text.find('T'), text.size());
    const auto days = sum_of_units(text.substr(1, time - 1), "WD", {604'800'000, 86'400'000});
    const auto hours = sum_of_units(text.substr(std::min(time + 1, text.size())), "HMS", {3'600'000, 60'000, 1000});
    if (days && hours) length = *days + *hours;
  }
  if (!length || *length < 0 || *length > static_cast<double>(kLongestWait.count())) return std::nullopt;
  return std::chrono::milliseconds(std::llround(*length));
}

}  // namespace lockstep::model
