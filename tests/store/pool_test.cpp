#include "postgres/pool.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "store/stores.h"

namespace lockstep::store {
namespace {

using testing::AllOf;
using testing::Each;
using testing::HasSubstr;
using testing::SizeIs;

// A pool with one connection leased, whose role may not open another, and requests that wait for one.
class RefusedPool : public testing::Test {
 protected:
  void with_waiters(const std::function<void(postgres::Pool::Lease&)>& body) {
    store.loop.run([&] {
      store.execute({sql::once(fmt::format("CREATE ROLE {0} LOGIN PASSWORD '{0}'", role))});
      postgres::Pool pool(fmt::format("{0}?user={1}&password={1}", postgres_url(), role), 8);
      postgres::Pool::Lease lease = pool.acquire(net::after(kPatience));
      set_login("NOLOGIN");
      net::TaskGroup waiters;
      for (int i = 0; i < 3; ++i) waiters.spawn([&] { outcomes.push_back(try_to_acquire(pool)); });
      net::sleep_for(std::chrono::milliseconds(300));  // For the server to refuse them.
      body(lease);
    });
  }

  void set_login(std::string_view login) const {
    store.execute({sql::once(fmt::format("ALTER ROLE {} {}", role, login))});
  }

  // The pool closes a connection that comes back inside a transaction.
  static void discard(postgres::Pool::Lease& lease) {
    const sql::Statement begin = sql::once("BEGIN");
    lease->run({&begin}, [] { return true; });
    lease.reset();
  }

  TestStore store{sql::Dialect::postgres};
  const std::string role = "role_" + base::hex(base::random_text(6));
  std::vector<std::string> outcomes;

 private:
  static constexpr std::chrono::seconds kPatience{20};

  static std::string try_to_acquire(postgres::Pool& pool) {
    try {
      pool.acquire(net::after(kPatience));
      return "served";
    } catch (const postgres::ConnectionLost& error) {
      return error.what();
    }
  }
};

TEST_F(RefusedPool, TriesAgainAlthoughNoNewRequestComes) {
  with_waiters([&](postgres::Pool::Lease&) { set_login("LOGIN"); });
  EXPECT_THAT(outcomes, AllOf(SizeIs(3), Each("served")));
}

TEST_F(RefusedPool, ServesEveryWaiterIfTheServerIsBackWhenTheLastConnectionIsLost) {
  with_waiters([&](postgres::Pool::Lease& lease) {
    set_login("LOGIN");
    discard(lease);
  });
  EXPECT_THAT(outcomes, AllOf(SizeIs(3), Each("served")));
}

TEST_F(RefusedPool, TellsEveryWaiterWhyOnceTheLastConnectionIsLost) {
  with_waiters(discard);
  EXPECT_THAT(outcomes, AllOf(SizeIs(3), Each(HasSubstr("not permitted to log in"))));
}

}  // namespace
}  // namespace lockstep::store
