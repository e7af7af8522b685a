#include "store/database_repository.h"

#include "repository/cache.h"
#include "repository_contract/contract.h"
#include "repository_contract/support.h"
#include "store/stores.h"

namespace lockstep::repository_contract {
namespace {

Subject in_database(sql::Dialect dialect, const std::string& org) {
  struct Owner {
    Owner(sql::Dialect kind, const std::string& scope)
        : database(kind), items(*database.driver, database.loop, bus, scope) {}

    store::TestStore database;
    net::Bell bus;
    store::DatabaseRepository items;
  };
  const auto owner = std::make_shared<Owner>(dialect, org);
  return {{owner, &owner->items}, org};
}

Subject cached(const Subject& source) {
  return {std::make_shared<repository::CachedRepository>(source.repository), source.org};
}

INSTANTIATE_TEST_SUITE_P(
    Database, RepositoryContract,
    testing::Values(Implementation{"sqlite", [] { return in_database(sql::Dialect::sqlite, "env"); }},
                    Implementation{"postgres", [] { return in_database(sql::Dialect::postgres, "acme"); }},
                    Implementation{"cached_sqlite", [] { return cached(in_database(sql::Dialect::sqlite, "acme")); }}),
    testing::PrintToStringParamName());

class DatabaseRepository : public store::OnBothStores {
 protected:
  net::Bell bus;
  net::Bell silent_bus;
  store::DatabaseRepository here{*store.driver, store.loop, bus, "env"};
  store::DatabaseRepository elsewhere{*store.driver, store.loop, silent_bus, "env"};
  const repository::Ref ref{"env", "doc", "guide"};
};

TEST_P(DatabaseRepository, FindsOldVersionsByTheirHashEvenAfterADelete) {
  const repository::Item first = save(here, ref, body(1));
  here.remove(ref, after(save(here, ref, body(2)).hash));
  EXPECT_TRUE(here.get_by_hash(ref, first.hash).value().body == body(1));
}

TEST_P(DatabaseRepository, CountsEachScopeByItselfAndWritesOnlyItsOwn) {
  store::DatabaseRepository acme(*store.driver, store.loop, bus, "acme");
  save(here, ref, body(1));
  EXPECT_EQ(save(acme, {"acme", "doc", "guide"}, body(2)).seq, 1);
  EXPECT_TRUE(here.get(ref).value().body == body(1));
  EXPECT_THROW(acme.put(ref, body(3), {}), Error);
}

TEST_P(DatabaseRepository, ReplaysSeveralPagesAndThenSeesAWriterThatRingsNoBell) {
  on_fiber([&] {
    store::Trace trace;
    store::Transaction transaction(*store.driver, {store::Lock::exclusive}, trace);
    store::ItemChange change(transaction, base::now());
    for (int n = 1; n <= 600; ++n)
      change.put(ref, n % 3 == 0 ? store::ItemState::draft : store::ItemState::active, body(n), "", {});
    transaction.commit(change.take_statements());
  });
  const auto watch = here.watch({}, 0);
  save(elsewhere, ref, body(0));
  Seqs live;
  for (std::int64_t seq = 1; seq <= 601; ++seq) {
    if (seq % 3 != 0) live.push_back(seq);
  }
  EXPECT_EQ(seqs_of(take(*watch, live.size())), live);
}

TEST_P(DatabaseRepository, FailsAWatchWhoseHistoryWasRewritten) {
  const auto watch = here.watch({}, save(here, ref, body(1)).seq);
  on_fiber([&] { store.execute({{"DELETE FROM sys_metadata_history"}}); });
  save(here, ref, body(2));
  save(here, ref, body(3));
  EXPECT_THROW(watch->next(kPatience), Error);
  EXPECT_THROW(here.watch({}, 3), Error);
}

INSTANTIATE_TEST_SUITE_P(Stores, DatabaseRepository, DatabaseRepository::dialects(), DatabaseRepository::name_of);

}  // namespace
}  // namespace lockstep::repository_contract
