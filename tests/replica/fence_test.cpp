#include "replica/fence.h"

#include <random>

#include <fmt/core.h>

#include "base/error.h"
#include "store/stores.h"

// The interleavings that a test from outside can only hope to hit.
namespace lockstep::replica {
namespace {

using store::Lane;

sql::Statement add_doc(const std::string& name) {
  return {"INSERT INTO sys_metadata (id, type, name, metadata) VALUES ($1, 'doc', $1, '{}')", {name}};
}

class FenceTest : public store::OnBothStores {
 protected:
  // Runs `body` with a replica on which Ann and Bob have a session each, and Ann's is cached.
  void with_replica(const std::function<void()>& body) {
    on_fiber([&] {
      for (const char* user : {"ann", "bob"}) {
        store.execute({{"INSERT INTO sys_user (id, name, email) VALUES ($1, $1, $1)", {user}},
                       {"INSERT INTO sys_member (id, organization_id, user_id) VALUES ($1, 'org', $1)", {user}},
                       {"INSERT INTO sys_session (id, user_id, token, expires_at) VALUES ($1, $1, $2, "
                        "'2999-01-01T00:00:00.000Z')",
                        {user, auth::token_digest(user)}}});
      }
      follower.emplace(*store.driver, reader, 10);
      fence.emplace(*store.driver, reader, *follower);
      as_ann([](View& view) { view.caller(); });
      body();
    });
  }

  // Gives the rounds that it took.
  int as_ann(const std::function<void(View&)>& attempt) {
    Call call{ann};
    fence->run(call, attempt);
    return call.trace.rounds;
  }

  const auth::Credential ann = auth::Credential::from_token("ann");
  store::Reader reader{*store.driver};
  std::optional<Follower> follower;
  std::optional<Fence> fence;
};

TEST_P(FenceTest, RunsARefusalAgainWhenItCameFromAStaleCatalog) {
  with_replica([&] {
    store.execute({add_doc("fresh")});
    int tries = 0;
    as_ann([&](View& view) {
      ++tries;
      if (view.catalog().item("doc", "fresh") == nullptr) throw Error(errors::kResourceNotFound, "no such doc");
    });
    EXPECT_EQ(tries, 2);
  });
}

TEST_P(FenceTest, JudgesARequestByItsOwnCursorAlthoughTheReplicaHasMovedOn) {
  with_replica([&] {
    bool is_first = true;
    const auto attempt = [&](View& view) {
      view.caller();
      if (!std::exchange(is_first, false)) return;
      store.execute({{"DELETE FROM sys_session WHERE id = 'ann'"}});
      store::Trace trace;
      follower->catch_up(follower->snapshot(), trace);
    };
    EXPECT_THROW(as_ann(attempt), Error);
  });
}

TEST_P(FenceTest, CommitsNoWriteThatWasPlannedUnderOldMetadata) {
  with_replica([&] {
    int tries = 0;
    as_ann([&](View& view) {
      if (++tries == 1) store.execute({add_doc("between")});
      view.begin().commit({{"INSERT INTO lockstep_storage VALUES ($1)", {fmt::format("try {}", tries)}}});
    });
    const store::Rows written = store.execute({{"SELECT name FROM lockstep_storage"}}).front();
    ASSERT_EQ(written.size(), 1U);
    EXPECT_EQ(written[0].text(0), "try 2");
  });
}

TEST_P(FenceTest, SpendsNoRoundOnOtherPeoplesChanges) {
  with_replica([&] {
    store.execute(
        {{"DELETE FROM sys_session WHERE id = 'bob'"}, {"UPDATE sys_user SET banned = true WHERE id = 'bob'"}});
    EXPECT_EQ(as_ann([](View& view) { view.begin().commit({{"SELECT 1"}}); }), 1);
    EXPECT_EQ(as_ann([](View& view) { view.look_up({"SELECT 1"}); }), 1);
  });
}

TEST_P(FenceTest, DoesNotCacheALoadThatRacedWithItsEviction) {
  with_replica([&] {
    store::Trace trace;
    const auth::Credential bob = auth::Credential::from_token("bob");
    const auto load = [&](const auth::Credential& who) {
      return read_principal(reader.read({load_principal(GetParam(), who)}, Lane::batch, 0, trace).results.rows.at(0))
          .value();
    };
    const LoadedPrincipal anns = load(ann);
    const LoadedPrincipal bobs = load(bob);
    store.execute({{"UPDATE sys_member SET role = 'admin' WHERE id = 'bob'"}});
    EXPECT_FALSE(follower->admit(bob, load(bob))) << "it is ahead of the follower";
    follower->catch_up(follower->snapshot(), trace);
    EXPECT_FALSE(follower->admit(bob, bobs));
    EXPECT_TRUE(follower->admit(ann, anns));
  });
}

TEST_P(FenceTest, ReloadsWhenTheLogIsRewoundToAPlaceThatItHasPassed) {
  with_replica([&] {
    const store::Cursor before = follower->snapshot()->cursor;
    const auto has_doc = [&] {
      bool found = false;
      as_ann([&](View& view) { found = view.catalog().item("doc", "lost") != nullptr; });
      return found;
    };
    store.execute({add_doc("lost")});
    ASSERT_TRUE(has_doc());
    store.execute({{"DELETE FROM sys_metadata WHERE name = 'lost'"}});
    store.execute({{"DELETE FROM lockstep_log WHERE position > $1", {before.position}},
                   {"UPDATE lockstep_head SET position = $1, token = $2", {before.position, before.token}}});
    EXPECT_FALSE(has_doc());
  });
}

TEST_P(FenceTest, SeesASessionCutShortWhateverFormItsExpiryWasWrittenIn) {
  with_replica([&] {
    // As text, the second is the later one.
    store.execute({{"UPDATE sys_session SET expires_at = $1",
                    {base::format_date(std::chrono::floor<std::chrono::days>(base::now())) + " 23:59:59-12:00"}}});
    store::Trace trace;
    follower->catch_up(follower->snapshot(), trace);
    as_ann([](View& view) { view.caller(); });
    store.execute({{"UPDATE sys_session SET expires_at = $1", {base::now() - std::chrono::seconds(1)}}});
    EXPECT_THROW(as_ann([](View& view) { view.caller(); }), Error);
  });
}

TEST_P(FenceTest, LetsASlowReadThroughAStormOfChanges) {
  with_replica([&] {
    bool is_over = false;
    net::TaskGroup storm;
    storm.spawn([&] {
      for (int n = 0; !is_over; ++n) store.execute({add_doc(fmt::format("d{}", n))});
    });
    EXPECT_NO_THROW(as_ann([](View&) { net::sleep_for(std::chrono::milliseconds(100)); }));
    is_over = true;
  });
}

TEST_P(FenceTest, CatchingUpGivesWhatLoadingEverythingGives) {
  const auto describe = [](const catalog::Catalog& catalog) {
    std::string text;
    for (const catalog::LiveItem* item : catalog.items("position"))
      text += fmt::format("{} {};", item->name, item->effective()->text);
    for (const char* name : {"p0", "p1", "p2", "p3"}) {
      const catalog::Position* position = catalog.position_named(name);
      const catalog::Bindings* bound = position != nullptr ? catalog.bindings(position->id) : nullptr;
      text += fmt::format("{} {} {};", name,
                          position != nullptr ? position->id + std::to_string(static_cast<int>(position->active)) : "",
                          bound != nullptr ? bound->size() : 0);
    }
    return text;
  };
  with_replica([&] {
    std::mt19937 random(1);
    for (int step = 0; step < 150; ++step) {
      const std::string a = fmt::format("p{}", random() % 4);
      const std::string b = fmt::format("p{}", random() % 4);
      const std::string id = std::to_string(step);
      const sql::Statements edits{
          {"INSERT INTO sys_metadata (id, type, name, metadata) VALUES ($1, 'position', $2, $3) ON CONFLICT DO NOTHING",
           {id, a, fmt::format(R"({{"label":"{}"}})", id)}},
          {"UPDATE sys_metadata SET name = $2 WHERE name = $1 AND NOT EXISTS (SELECT 1 FROM sys_metadata WHERE name = "
           "$2)",
           {a, b}},
          {"UPDATE sys_metadata SET state = 'draft' WHERE name = $1 AND NOT EXISTS (SELECT 1 FROM sys_metadata WHERE "
           "name = $1 AND state = 'draft')",
           {a}},
          {"DELETE FROM sys_metadata WHERE name = $1", {a}},
          {"UPDATE sys_position SET active = NOT active WHERE name = $1", {a}},
          {"INSERT INTO sys_position_permission_set (id, position_id, permission_set_id) SELECT $1, id, $1 FROM "
           "sys_position WHERE name = $2",
           {id, a}},
          {"UPDATE sys_position_permission_set SET position_id = coalesce((SELECT id FROM sys_position WHERE name = "
           "$1), '')",
           {a}},
      };
      store.execute({edits[random() % edits.size()]});
      if (random() % 3 != 0) continue;
      std::string followed;
      as_ann([&](View& view) { followed = describe(view.catalog()); });
      ASSERT_EQ(followed, describe(*Follower(*store.driver, reader, 1).snapshot()->catalog)) << "step " << step;
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Stores, FenceTest, FenceTest::dialects(), FenceTest::name_of);

}  // namespace
}  // namespace lockstep::replica
