#include "repository/feed.h"

#include <gtest/gtest.h>

#include "repository/fixtures.h"

namespace lockstep::repository {
namespace {

using repository_contract::Seqs;
using repository_contract::seqs_of;
using repository_contract::take;

constexpr std::chrono::milliseconds kNoWait{0};

// Over a log whose event at position p has seq p + 1, in pages of two.
class FeedTest : public testing::Test {
 protected:
  int pages_read = 0;
  bool broken = false;
  Feed feed{[this](Feed::Position from, Feed::Position end) {
    if (broken) throw Unavailable("The log is out of reach.");
    ++pages_read;
    Feed::Page page{.next = std::min(from + 2, end)};
    while (from < page.next) page.events.push_back({.seq = static_cast<std::int64_t>(++from)});
    return page;
  }};
};

TEST_F(FeedTest, ReadsNoFurtherAheadThanOnePage) {
  feed.publish(1'000'000);
  const auto watch = feed.watch({}, 0);
  EXPECT_EQ(seqs_of(take(*watch, 3)), (Seqs{1, 2, 3}));
  EXPECT_EQ(pages_read, 2);
}

TEST_F(FeedTest, FailedReplayThrowsAndSkipsNothing) {
  feed.publish(3);
  const auto watch = feed.watch({}, 0);
  take(*watch, 2);
  broken = true;
  feed.publish(4);
  EXPECT_THROW(watch->next(kNoWait), Unavailable);
  EXPECT_THROW(watch->next(kNoWait), Unavailable);
  broken = false;
  EXPECT_EQ(seqs_of(take(*watch, 2)), (Seqs{3, 4}));
  EXPECT_FALSE(watch->next(kNoWait));
}

TEST_F(FeedTest, WaitsForAnyLengthOfTime) {
  const auto watch = feed.watch({}, std::nullopt);
  const std::jthread writer([&] { feed.publish(1); });
  EXPECT_EQ(watch->next(std::chrono::milliseconds::max()).value().seq, 1);
}

}  // namespace
}  // namespace lockstep::repository
