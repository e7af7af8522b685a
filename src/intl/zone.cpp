#include "intl/zone.h"

#include <algorithm>
#include <filesystem>

#include <cctz/time_zone.h>

#include "base/text.h"

namespace lockstep::intl {
namespace {

using std::chrono::floor;
using std::chrono::seconds;

// cctz also takes paths and `localtime`, and remembers every name that it is asked for.
bool is_in_database(std::string_view name) {
  const auto is_plain = [](char c) { return base::is_alphanumeric(c) || base::contains(std::string_view("/_+-"), c); };
  if (name.empty() || name.front() < 'A' || name.front() > 'Z' || !std::ranges::all_of(name, is_plain)) return false;
  std::error_code ignored;
  return name.find("//") == std::string_view::npos &&
         std::filesystem::is_regular_file(std::filesystem::path("/usr/share/zoneinfo") / name, ignored);
}

}  // namespace

struct Zone::Rules {
  cctz::time_zone zone;
};

std::optional<Zone> Zone::named(std::string_view name) {
  Zone found;
  if (name == "UTC") return found;
  Rules rules;
  if (!is_in_database(name) || !cctz::load_time_zone(std::string(name), &rules.zone)) return std::nullopt;
  found.rules_ = std::make_shared<Rules>(rules);
  return found;
}

std::string Zone::name() const { return rules_ ? rules_->zone.name() : "UTC"; }

base::Instant Zone::wall_clock(base::Instant instant) const {
  return rules_ ? instant + seconds(rules_->zone.lookup(floor<seconds>(instant)).offset) : instant;
}

base::Instant Zone::instant_at(base::Instant wall_clock) const {
  if (!rules_) return wall_clock;
  const auto whole = floor<seconds>(wall_clock);
  return rules_->zone.lookup(cctz::convert(whole, cctz::utc_time_zone())).pre + (wall_clock - whole);
}

std::optional<base::Instant> Zone::parse(std::string_view text) const {
  constexpr std::size_t kDayLength = 10;
  const std::optional<base::Instant> read = base::parse_instant(text);
  if (!read || text.find_first_of("Zz+-", kDayLength) != std::string_view::npos) return read;
  return std::clamp(instant_at(*read), base::kYears.from, base::kYears.until - std::chrono::milliseconds(1));
}

}  // namespace lockstep::intl
