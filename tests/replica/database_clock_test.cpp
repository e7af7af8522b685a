#include "replica/database_clock.h"

#include <chrono>
#include <vector>

#include <gtest/gtest.h>

namespace lockstep::replica {
namespace {

using std::chrono::milliseconds;

TEST(DatabaseClock, IsNotSetBackByALateReadingButFollowsAClockThatIs) {
  constexpr std::int64_t kStart = 1'700'000'000'000;
  struct Case {
    const char* what;
    std::int64_t arrived, reading, latest, smoothed;
  };
  const std::vector<Case> cases{
      {"the first reading", 0, 0, 0, 0},
      {"one that is 300 ms late", 1000, 700, 700, 999},
      {"one on time", 2000, 2000, 2000, 2000},
      {"a clock that has lost 5 ms in 10 s", 12'000, 11'995, 11'995, 11'995},
      {"a clock that is set forward", 13'000, 20'000, 20'000, 20'000},
      {"a clock that is set back", 14'000, 14'000, 14'000, 14'000},
  };
  DatabaseClock clock;
  for (const Case& one : cases) {
    const net::Clock::time_point at(milliseconds(one.arrived));
    clock.note(base::Instant(milliseconds(kStart + one.reading)), at);
    EXPECT_EQ(clock.latest(at).time_since_epoch().count() - kStart, one.latest) << one.what;
    EXPECT_EQ(clock.smoothed(at).time_since_epoch().count() - kStart, one.smoothed) << one.what;
  }
}

}  // namespace

}  // namespace lockstep::replica
