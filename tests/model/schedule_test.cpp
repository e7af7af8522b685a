#include "model/automation/schedule.h"

#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lockstep::model {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

base::Instant instant(std::string_view text) { return base::parse_instant(text).value(); }

// The next due times, to the minute and in UTC.
std::vector<std::string> due_times(std::string_view text, std::string_view zone, std::string_view after, int count) {
  const Cron cron(text);
  std::vector<std::string> times;
  base::Instant last = instant(after);
  for (int n = 0; n < count; ++n) {
    last = cron.next(last, intl::Zone::named(zone).value()).value();
    times.push_back(base::format_instant(last).substr(0, 16));
  }
  return times;
}

TEST(Cron, FiresOnceADayThroughBothChangesOfTheClocks) {
  EXPECT_THAT(due_times("30 2 * * *", "Europe/Berlin", "2026-03-27T12:00:00Z", 3),
              ElementsAre("2026-03-28T01:30", "2026-03-29T01:00", "2026-03-30T00:30"));
  EXPECT_THAT(due_times("30 2 * * *", "Europe/Berlin", "2026-10-23T12:00:00Z", 3),
              ElementsAre("2026-10-24T00:30", "2026-10-25T00:30", "2026-10-26T01:30"));
}

TEST(Cron, KeepsItsPaceThroughBothChangesOfTheClocks) {
  const Cron cron("*/15 * * * *");
  const intl::Zone berlin = intl::Zone::named("Europe/Berlin").value();
  for (const char* start : {"2026-03-28T22:00:00Z", "2026-10-24T22:00:00Z"}) {
    for (base::Instant at = instant(start); at < instant(start) + 6h; at += 15min)
      EXPECT_EQ(cron.next(at, berlin), at + 15min) << base::format_instant(at);
  }
}

TEST(Cron, ReadsNamesAndTheEndsOfMonths) {
  const std::string_view start = "2027-01-01T00:00:00Z";
  EXPECT_THAT(due_times("0 9 L * *", "UTC", start, 2), ElementsAre("2027-01-31T09:00", "2027-02-28T09:00"));
  EXPECT_THAT(due_times("0 9 * feb 5L", "UTC", start, 1), ElementsAre("2027-02-26T09:00"));
  EXPECT_THAT(due_times("0 9 * * 1#2", "UTC", start, 1), ElementsAre("2027-01-11T09:00"));
  EXPECT_THAT(due_times("0 9 2 * SUN", "UTC", start, 2), ElementsAre("2027-01-02T09:00", "2027-01-03T09:00"));
  EXPECT_THAT(due_times("0 0 29 2 *", "UTC", start, 1), ElementsAre("2028-02-29T00:00"));
  EXPECT_EQ(Cron("0 0 30 2 *").next(instant(start), {}), std::nullopt);
}

TEST(Cron, RefusesWhatItCannotRead) {
  for (const char* text : {"", "* * * *", "60 * * * *", "*/0 * * * *", "* * 0 * *", "* * * foo *", "1,,2 * * * *"})
    EXPECT_THROW(Cron{text}, std::invalid_argument) << text;
}

TEST(Cron, AgreesWithAWalkThroughEveryMinute) {
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the cases must repeat.
  const auto below = [&](int limit) { return std::uniform_int_distribution(0, limit - 1)(random); };
  for (int n = 0; n < 200; ++n) {
    const int step = 1 + below(59);
    const int first_hour = below(24);
    const int last_hour = first_hour + below(24 - first_hour);
    const int weekday = below(7);
    const auto matches = [&](base::Instant at) {
      const auto day = std::chrono::floor<std::chrono::days>(at);
      const std::chrono::hh_mm_ss time(at - day);
      return time.minutes().count() % step == 0 && time.hours().count() >= first_hour &&
             time.hours().count() <= last_hour && std::cmp_equal(std::chrono::weekday(day).c_encoding(), weekday);
    };
    const base::Instant after = instant("2026-01-01T00:00:00Z") + std::chrono::minutes(below(1'000'000));
    base::Instant expected = after + 1min;
    while (!matches(expected)) expected += 1min;
    const std::string text = fmt::format("*/{} {}-{} * * {}", step, first_hour, last_hour, weekday);
    EXPECT_EQ(Cron(text).next(after, {}), expected) << text;
  }
}

TEST(Schedule, PassesOverTheTimesThatWereMissed) {
  const Schedule hourly{.rule = std::chrono::milliseconds(1h)};
  const base::Instant due = instant("2026-01-01T00:00:00Z");
  EXPECT_EQ(hourly.next(due, due + 1s), due + 1h);
  EXPECT_EQ(hourly.next(due, due + 10h + 30min), due + 11h);
}

TEST(Duration, IsReadFromWeeksDownToSeconds) {
  EXPECT_EQ(parse_duration("P1W"), 168h);
  EXPECT_EQ(parse_duration("P1DT2H3M4.5S"), 26h + 3min + 4500ms);
  EXPECT_EQ(parse_duration("250"), 250ms);
  for (const char* text : {"", "P", "PT", "P1M", "P1Y", "PT1", "-5", "soon"})
    EXPECT_EQ(parse_duration(text), std::nullopt) << text;
}

}  // namespace
}  // namespace lockstep::model
