#include "postgres/side_writer.h"

#include "postgres/pool.h"

namespace lockstep::postgres {
namespace {

void write(Pool& pool, const sql::Statements& statements) {
  // What comes before one Sync is one transaction, and the setting is local to it.
  const sql::Statement limit{"SELECT set_config('statement_timeout', '500', true)"};
  store::Round round = store::round_of(statements);
  round.insert(round.begin(), &limit);

  Pool::Lease connection;
  do {
    connection.reset();
    connection = pool.acquire(net::after(std::chrono::seconds(2)));
  } while (connection->has_closed());
  const store::Results results = connection->run(round, [] { return false; });
  if (!results.failure) return;
  // The server may have become a standby, and only a new connection looks for the primary.
  connection.reset();
  pool.close_idle();
  throw store::SqlError(*results.failure);
}

}  // namespace

std::function<void(const sql::Statements&)> side_writer(std::string url) {
  const auto pool = std::make_shared<Pool>(std::move(url), 1);
  return [pool](const sql::Statements& statements) { write(*pool, statements); };
}

}  // namespace lockstep::postgres
