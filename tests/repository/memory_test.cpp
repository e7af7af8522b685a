#include "repository/memory.h"

#include <gtest/gtest.h>

#include "repository/fixtures.h"

namespace lockstep::repository {
namespace {

using repository_contract::body;
using repository_contract::save;
using repository_contract::take;

TEST(Memory, OrganizationsCountSeparately) {
  MemoryRepository repo;
  const Ref ours{"ours", "doc", "a"};
  const Ref theirs{"theirs", "doc", "a"};
  EXPECT_EQ(save(repo, ours, body(1)).seq, 1);
  EXPECT_EQ(save(repo, ours, body(2)).seq, 2);
  EXPECT_EQ(save(repo, theirs, body(3)).seq, 1);
  EXPECT_EQ(save(repo, theirs, body(4)).seq, 2);
  EXPECT_EQ(repo.list({.org = "theirs"}).size(), 1U);
  EXPECT_EQ(take(*repo.watch({"theirs"}, 0), 2), repo.history(theirs, {}));
  EXPECT_EQ(take(*repo.watch({}, 1), 2), (std::vector{repo.history(ours, {})[1], repo.history(theirs, {})[1]}));
}

TEST(Memory, FindsOnlyTheCurrentVersionByHash) {
  MemoryRepository repo;
  const Item old = save(repo, doc("a"), body(1));
  save(repo, doc("a"), body(2));
  EXPECT_FALSE(repo.get_by_hash(doc("a"), old.hash));
}

TEST(Memory, ReplaysManyPages) {
  MemoryRepository repo;
  for (int n = 0; n < 1000; ++n) save(repo, doc("a"), body(n));
  EXPECT_EQ(take(*repo.watch({}, 100), 900), repo.history(doc("a"), {100}));
}

}  // namespace
}  // namespace lockstep::repository
