#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <variant>

#include "model/automation/cron.h"
#include "model/validation/issue.h"

namespace lockstep::model {

// When a flow or a job is due.
struct Schedule {
  std::variant<std::chrono::milliseconds, Cron, base::Instant> rule;  // An interval, a cron text or one time.
  intl::Zone zone;

  // As it was written. Two schedules that agree in these are the same.
  std::string type;  // interval, cron or once
  std::string expression;
  std::string zone_name;

  // For a schedule that comes into force at `now`. A single time that has passed is still due.
  std::optional<base::Instant> first(base::Instant now) const;

  // For one that was due at `due`, and fired at `now`. The times in between are passed over.
  std::optional<base::Instant> next(base::Instant due, base::Instant now) const;
};

// From a cron text or a schedule object. Nothing, after adding an issue.
std::optional<Schedule> compile_schedule(const json::Value& written, const std::string& path, Issues& issues);

// How often, and after what waits, something that failed is tried again.
struct RetryPolicy {
  std::int64_t retries = 0;
  std::chrono::milliseconds backoff{1000};
  double multiplier = 1;
  std::chrono::milliseconds longest{30'000};
  bool has_jitter = false;

  // The wait after so many failures, from 1. `chance` is from 0 to 1.
  std::chrono::milliseconds delay(std::int64_t failures, double chance) const;
};

RetryPolicy compile_retry_policy(const DefinitionReader& definition);

// An ISO 8601 duration in weeks, days, hours, minutes and seconds, or a number of milliseconds.
std::optional<std::chrono::milliseconds> parse_duration(std::string_view text);

}  // namespace lockstep::model
