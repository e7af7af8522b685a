#include "repository/cache.h"

#include <atomic>
#include <latch>

#include <gtest/gtest.h>

#include "repository/fixtures.h"

namespace lockstep::repository {
namespace {

using repository_contract::after;
using repository_contract::body;
using repository_contract::save;
using repository_contract::take;

class Cache : public testing::Test {
 protected:
  Cache() {
    source->after_get = [this] { ++fetches; };
  }

  bool is_cached(CachedRepository& cache, const std::string& name) {
    const int before = fetches;
    cache.get(doc(name));
    return fetches == before;
  }

  // Leaves the cache's own watch with nothing to tell it.
  void deafen_other_threads() {
    source->after_next = [self = std::this_thread::get_id()](std::optional<Event>& event) {
      if (std::this_thread::get_id() != self) event.reset();
    };
  }

  std::shared_ptr<HookedRepository> source = std::make_shared<HookedRepository>();
  std::atomic<int> fetches = 0;
};

TEST_F(Cache, RemembersItemsAndTheirAbsence) {
  save(source->direct(), doc("a"), body(1));
  CachedRepository cache(source);
  for (int i = 0; i < 3; ++i) {
    EXPECT_EQ(cache.get(doc("a")).value().body, body(1));
    EXPECT_FALSE(cache.get(doc("missing")));
  }
  EXPECT_EQ(fetches, 2);
  EXPECT_EQ(cache.stats().misses, 2U);
  EXPECT_EQ(cache.stats().hits, 4U);
}

TEST_F(Cache, DropsTheLeastRecentlyUsed) {
  CachedRepository cache(source, {.entries = 2});
  for (const char* name : {"a", "b", "a", "c"}) cache.get(doc(name));
  EXPECT_TRUE(is_cached(cache, "a"));
  EXPECT_TRUE(is_cached(cache, "c"));
  EXPECT_FALSE(is_cached(cache, "b"));
}

TEST_F(Cache, StaysWithinItsBytes) {
  for (const char* name : {"a", "b", "c"}) save(source->direct(), doc(name), std::string(400, 'x'));
  save(source->direct(), doc("huge"), std::string(2000, 'x'));
  CachedRepository cache(source, {.bytes = 1000});
  for (const char* name : {"a", "b", "c", "huge"}) cache.get(doc(name));
  EXPECT_LE(cache.stats().bytes, 1000U);
  EXPECT_TRUE(is_cached(cache, "b"));
  EXPECT_TRUE(is_cached(cache, "c"));
  EXPECT_FALSE(is_cached(cache, "huge"));
  EXPECT_FALSE(is_cached(cache, "a"));
}

TEST_F(Cache, ConcurrentMissesShareOneFetchAndItsFailure) {
  CachedRepository cache(source);
  source->after_get = [&] {
    if (++fetches > 1) return;
    EXPECT_TRUE(eventually([&] { return cache.stats().shared_fetches == 3; }));
    throw Unavailable("The source is out of reach.");
  };
  repository_contract::in_parallel(4, [&](int) { EXPECT_THROW(cache.get(doc("a")), Unavailable); });
  EXPECT_EQ(fetches, 1);
  EXPECT_FALSE(is_cached(cache, "a"));
}

TEST_F(Cache, FetchThatAChangeOvertookIsNeitherSharedNorStored) {
  save(source->direct(), doc("a"), body(1));
  CachedRepository cache(source);
  source->after_get = [&] {
    if (++fetches > 1) return;
    save(source->direct(), doc("a"), body(2));
    ASSERT_TRUE(eventually([&] { return cache.stats().invalidations == 1; }));
    EXPECT_EQ(cache.get(doc("a")).value().body, body(2));
  };
  EXPECT_EQ(cache.get(doc("a")).value().body, body(1));
  EXPECT_EQ(cache.get(doc("a")).value().body, body(2));
  EXPECT_EQ(fetches, 2);
}

TEST_F(Cache, RenameEvictsBothNamesAndNothingElse) {
  source->after_next = [](std::optional<Event>& event) {
    if (event) event->previous_name = "old";
  };
  CachedRepository cache(source);
  for (const char* name : {"old", "new", "other"}) cache.get(doc(name));
  save(source->direct(), doc("new"), body(1));
  ASSERT_TRUE(eventually([&] { return cache.stats().invalidations == 2; }));
  EXPECT_TRUE(cache.get(doc("new")));
  EXPECT_FALSE(is_cached(cache, "old"));
  EXPECT_TRUE(is_cached(cache, "other"));
}

TEST_F(Cache, ReadsItsOwnWritesWithoutItsWatch) {
  deafen_other_threads();
  CachedRepository cache(source);
  EXPECT_FALSE(cache.get(doc("a")));
  source->after_put = [&] { EXPECT_TRUE(cache.get(doc("a"))) << "committed, though put() has not returned"; };
  const Item item = cache.put(doc("a"), body(1), after(std::nullopt));
  EXPECT_TRUE(cache.get(doc("a")));
  cache.remove(doc("a"), after(item.hash));
  EXPECT_FALSE(cache.get(doc("a")));
}

TEST_F(Cache, ConflictOrEventMakesTheNextReadCurrent) {
  deafen_other_threads();
  CachedRepository cache(source);
  cache.get(doc("a"));
  save(source->direct(), doc("a"), body(1));
  EXPECT_THROW(save(cache, doc("a"), body(9)), Conflict);
  EXPECT_EQ(cache.get(doc("a")).value().body, body(1));

  const auto watch = cache.watch({}, std::nullopt);
  save(source->direct(), doc("a"), body(2));
  take(*watch, 1);
  EXPECT_EQ(cache.get(doc("a")).value().body, body(2));
}

TEST_F(Cache, PassesReadsOnWhileItsWatchIsBroken) {
  std::atomic<bool> broken = false;
  std::latch mended(1);
  source->before_next = [&] {
    if (broken.exchange(false)) throw Unavailable("The log is out of reach.");
  };
  bool first_watch = true;
  source->before_watch = [&] {
    if (!std::exchange(first_watch, false)) mended.wait();
  };
  CachedRepository cache(source);
  cache.get(doc("a"));
  broken = true;
  EXPECT_TRUE(eventually([&] { return !cache.stats().watching; }));
  EXPECT_FALSE(is_cached(cache, "a"));
  save(source->direct(), doc("a"), body(1));
  EXPECT_TRUE(cache.get(doc("a")));

  mended.count_down();
  ASSERT_TRUE(eventually([&] { return cache.stats().watching; }));
  EXPECT_TRUE(cache.get(doc("a")));
  EXPECT_TRUE(is_cached(cache, "a"));
}

}  // namespace
}  // namespace lockstep::repository
