#include "net/periodic_task.h"

#include <chrono>
#include <functional>
#include <stdexcept>

#include <gtest/gtest.h>

namespace lockstep::net {
namespace {

using std::chrono::milliseconds;

// Gives false if that takes five seconds.
bool eventually(const std::function<bool()>& holds) {
  const Deadline deadline = after(std::chrono::seconds(5));
  while (!holds() && Clock::now() < deadline) sleep_for(milliseconds(1));
  return holds();
}

TEST(PeriodicTask, StepsAtItsIntervalAndOutlastsAnException) {
  Loop().run([] {
    int steps = 0;
    const Clock::time_point started = Clock::now();
    const PeriodicTask task("a test's task", {.interval = milliseconds(10), .jitter = 0.5}, [&] {
      if (++steps == 1) throw std::runtime_error("as it should");
    });
    EXPECT_TRUE(eventually([&] { return steps >= 4; }));
    EXPECT_GE(Clock::now() - started, milliseconds(20));
  });
}

TEST(PeriodicTask, StepsOnceForTheRingsBeforeAStepAndOnceForThoseDuringIt) {
  Loop().run([] {
    Bell bell;
    int steps = 0;
    const auto step = [&] {
      if (++steps > 1) return;
      bell.ring();
      bell.ring();
    };
    const PeriodicTask task("a test's task", {}, step, &bell);
    sleep_for(milliseconds(10));
    EXPECT_EQ(steps, 0);
    bell.ring();
    bell.ring();
    EXPECT_TRUE(eventually([&] { return steps >= 2; }));
    sleep_for(milliseconds(10));
    EXPECT_EQ(steps, 2);
  });
}

TEST(PeriodicTask, KeepsAPauseThatAStepSetsAndStopsInIt) {
  Loop().run([] {
    Bell bell;
    bell.ring();
    int steps = 0;
    std::optional<PeriodicTask> task;
    const auto step = [&] {
      ++steps;
      task.value().set_pace({.pause = std::chrono::hours(1)});
    };
    task.emplace("a test's task", PeriodicTask::Pace(), step, &bell);
    EXPECT_TRUE(eventually([&] { return steps == 1; }));
    bell.ring();
    sleep_for(milliseconds(10));
    task.reset();
    EXPECT_EQ(steps, 1);
  });
}

TEST(PeriodicTask, RunsAForcedStepAfterTheOneUnderWayAndWaitsForThatWhenItStops) {
  Loop().run([] {
    std::string trace;
    PeriodicTask task("a test's task", {.interval = milliseconds(1)}, [&] {
      trace += '(';
      sleep_for(milliseconds(20));
      trace += ')';
    });
    ASSERT_TRUE(eventually([&] { return trace.ends_with('('); }));
    task.step_now();
    task.stop();
    EXPECT_TRUE(trace.starts_with("()()")) << trace;
    EXPECT_TRUE(trace.ends_with(')')) << trace;
  });
}

TEST(PeriodicTask, LetsTheExceptionOfAForcedStepThrough) {
  Loop().run([] {
    PeriodicTask task("a test's task", {}, [] { throw std::runtime_error("as it should"); });
    EXPECT_THROW(task.step_now(), std::runtime_error);
  });
}

}  // namespace

}  // namespace lockstep::net
