#include <array>
#include <atomic>
#include <stdexcept>
#include <string>
#include <thread>

#include <gtest/gtest.h>

#include "net/sync.h"
#include "net/workers.h"

namespace lockstep::net {
namespace {

using std::chrono::milliseconds;

TEST(Fiber, KeepsItsOwnExceptionWhileOthersThrow) {
  std::vector<std::string> rethrown(8);
  Loop().run([&] {
    TaskGroup tasks;
    for (std::size_t i = 0; i < rethrown.size(); ++i) {
      tasks.spawn([&, i] {
        try {
          try {
            throw std::runtime_error(std::to_string(i));
          } catch (...) {
            yield();
            throw;
          }
        } catch (const std::runtime_error& error) {
          rethrown[i] = error.what();
        }
      });
    }
  });
  for (std::size_t i = 0; i < rethrown.size(); ++i) EXPECT_EQ(rethrown[i], std::to_string(i));
}

TEST(Semaphore, ExcludesAcrossLoopsAndLosesNoPermitToATimeout) {
  std::array<Loop, 3> loops;
  Semaphore one(1);
  int guarded = 0;
  std::atomic<int> entered = 0;
  loops[0].run([&] {
    TaskGroup tasks;
    for (std::size_t i = 0; i < 30; ++i) {
      const auto contend = [&, i] {
        for (int turn = 0; turn < 100; ++turn) {
          const Semaphore::Permit permit = one.acquire(i % 2 == 0 ? kNever : after(std::chrono::microseconds(50)));
          if (!permit) continue;
          const int before = guarded;
          yield();
          guarded = before + 1;
          ++entered;
        }
      };
      tasks.spawn(contend, loops.at(i % loops.size()));
    }
  });
  EXPECT_EQ(guarded, entered);
  EXPECT_GE(entered, 1500);
  EXPECT_TRUE(one.try_acquire());
}

TEST(Bell, MissesNoRingAfterItsCountWasTaken) {
  Loop().run([] {
    Bell bell;
    const std::uint64_t count = bell.count();
    EXPECT_FALSE(bell.wait(count, after(milliseconds(1))));
    bell.ring();
    EXPECT_TRUE(bell.wait(count, kNever));
  });
}

TEST(Workers, LeaveTheLoopFreeAndHandBackWhatIsThrown) {
  Loop().run([] {
    Workers workers(1);
    std::atomic<bool> other_fiber_ran = false;
    TaskGroup tasks;
    tasks.spawn([&] { other_fiber_ran = true; });
    const auto job = [&] {
      while (!other_fiber_ran) std::this_thread::yield();
      throw std::out_of_range("from the thread");
    };
    EXPECT_THROW(workers.run(job), std::out_of_range);
  });
}

}  // namespace
}  // namespace lockstep::net
