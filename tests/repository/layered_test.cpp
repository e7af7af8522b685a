#include "repository/layered.h"

#include <gtest/gtest.h>

#include "repository/fixtures.h"

namespace lockstep::repository {
namespace {

using repository_contract::after;
using repository_contract::body;
using repository_contract::save;
using repository_contract::take;
using Texts = std::vector<std::string>;

Texts sources_of(const std::vector<Event>& events) {
  Texts sources;
  for (const Event& event : events) sources.push_back(event.source + std::to_string(event.seq));
  return sources;
}

class Layered : public testing::Test {
 protected:
  std::shared_ptr<HookedRepository> pinned = std::make_shared<HookedRepository>();
  std::shared_ptr<HookedRepository> overlay = std::make_shared<HookedRepository>();
  std::shared_ptr<HookedRepository> packaged = std::make_shared<HookedRepository>();
  LayeredRepository repo{{{"pinned", pinned, true}, {"overlay", overlay}, {"packaged", packaged}}};
};

TEST_F(Layered, OverlayHidesWhatIsBelowUntilItIsRemoved) {
  const Item below = save(*packaged, doc("a"), body(1));
  EXPECT_THROW(repo.remove(doc("a"), after(below.hash)), Conflict);
  const Item above = repo.put(doc("a"), body(2), after(std::nullopt));
  EXPECT_EQ(repo.get(doc("a")).value().body, body(2));
  EXPECT_EQ(repo.get_by_hash(doc("a"), below.hash).value().body, body(1));
  EXPECT_TRUE(overlay->get(doc("a")));
  EXPECT_FALSE(pinned->get(doc("a")));
  repo.remove(doc("a"), after(above.hash));
  EXPECT_EQ(repo.get(doc("a")).value().body, body(1));
}

TEST_F(Layered, ListsEachRefOnceAndThenLimits) {
  for (const char* name : {"a", "b", "d"}) save(*packaged, doc(name), body(1));
  const Item top = save(*overlay, doc("b"), body(2));
  save(*pinned, doc("c"), body(3));
  const auto headers = repo.list({.limit = 3});
  ASSERT_EQ(headers.size(), 3U);
  EXPECT_EQ(headers[0].ref, doc("a"));
  EXPECT_EQ(headers[1].hash, top.hash);
  EXPECT_EQ(headers[2].ref, doc("c"));
}

TEST_F(Layered, MergesHistoryByTimeAndKeepsEachLayersOrder) {
  const auto write_at = [](HookedRepository& layer, const std::vector<int>& seconds) {
    for (const int second : seconds) save(layer, doc("a"), body(second));
    layer.after_history = [seconds](std::vector<Event>& events) {
      for (std::size_t i = 0; i < events.size(); ++i) events[i].ts = base::Instant(std::chrono::seconds(seconds[i]));
    };
  };
  write_at(*overlay, {20, 5});
  write_at(*packaged, {10, 30});
  EXPECT_EQ(sources_of(repo.history(doc("a"), {})),
            (Texts{"packaged:contract1", "overlay:contract1", "overlay:contract2", "packaged:contract2"}));
  EXPECT_EQ(sources_of(repo.history(doc("a"), {.limit = 2})), (Texts{"packaged:contract1", "overlay:contract1"}));
}

TEST_F(Layered, WatchTakesTurnsAndGoesOnLive) {
  for (int n = 0; n < 2; ++n) {
    save(*overlay, doc("a"), body(n));
    save(*packaged, doc("a"), body(n));
  }
  const auto watch = repo.watch({}, 0);
  EXPECT_EQ(sources_of(take(*watch, 4)),
            (Texts{"overlay:contract1", "packaged:contract1", "overlay:contract2", "packaged:contract2"}));
  const std::jthread writer([&] { save(*pinned, doc("b"), body(1)); });
  EXPECT_EQ(sources_of(take(*watch, 1)), Texts{"pinned:contract1"});
}

TEST_F(Layered, WatchFailsIfAnyLayerDoes) {
  packaged->before_next = [] { throw Unavailable("The log is out of reach."); };
  EXPECT_THROW(repo.watch({}, 0)->next(std::chrono::milliseconds(0)), Unavailable);
}

TEST_F(Layered, RefusesWritesWithoutAWritableLayer) {
  LayeredRepository frozen({{"packaged", packaged, true}});
  const Item item = save(*packaged, doc("a"), body(1));
  EXPECT_THROW(frozen.put(doc("a"), body(2), after(item.hash)), Error);
  EXPECT_THROW(frozen.remove(doc("a"), after(item.hash)), Error);
  EXPECT_EQ(frozen.get(doc("a")).value().hash, item.hash);
  EXPECT_THROW(LayeredRepository(std::vector<Layer>{}), std::invalid_argument);
}

}  // namespace
}  // namespace lockstep::repository
