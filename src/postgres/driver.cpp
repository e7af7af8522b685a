#include "postgres/driver.h"

#include <algorithm>
#include <atomic>

#include "base/error.h"
#include "base/log.h"
#include "postgres/pool.h"
#include "store/triggers.h"

namespace lockstep::postgres {
namespace {

using std::chrono::milliseconds;
using store::Lane;
using store::Results;
using store::Round;

constexpr milliseconds kConnectionWait{4000};

// Requests can hold all connections but these, so batches and catching up always find one.
constexpr std::size_t kReservedConnections = 2;

// Every setting is local to its transaction, so nothing is left behind for a pooler's next client.
const sql::Statement kBeginBatch{"BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY"};
const sql::Statement kBeginSnapshot{"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"};
const sql::Statement kBeginWrite{"BEGIN ISOLATION LEVEL READ COMMITTED"};
const sql::Statement kCommit{"COMMIT"};
const sql::Statement kRollback = sql::once("ROLLBACK");

sql::Statement set_timeouts(milliseconds lock_wait, milliseconds statement, std::string_view more = "") {
  return {fmt::format("SELECT set_config('lock_timeout', $1, true), set_config('statement_timeout', $2, true){}", more),
          {lock_wait.count(), statement.count()}};
}

// The timeouts come first, because a statement is not bound by those that it sets itself.
sql::Statement take_lock(store::Lock lock) {
  return {fmt::format("SELECT pg_advisory_xact_lock{}({})", lock == store::Lock::shared ? "_shared" : "",
                      store::kAdvisoryLockKey)};
}

class PostgresDriver : public store::Driver {
 public:
  PostgresDriver(const std::string& url, const store::DriverOptions& options)
      : options_(options), pool_(url, options.connections), request_slots_(options.connections - kReservedConnections) {
    pool_.acquire(net::after(std::chrono::seconds(11)));
  }

  sql::Dialect dialect() const override { return sql::Dialect::postgres; }
  std::size_t batch_lanes() const override { return options_.connections * 3 / 4; }

  Results read(const Round& statements, const sql::Statement& check, Lane lane) override {
    const net::Deadline deadline = net::after(kConnectionWait);
    const net::Semaphore::Permit slot = lane == Lane::alone ? take_slot(deadline) : nullptr;
    const bool is_batch = lane == Lane::batch;

    Round round;
    round.reserve(statements.size() + 4);
    if (!statements.empty()) {
      round = {is_batch ? &kBeginBatch : &kBeginSnapshot, is_batch ? &batch_timeouts_ : &read_timeouts_};
      round.insert(round.end(), statements.begin(), statements.end());
      round.push_back(&kCommit);
    }
    round.push_back(&check);

    Results results = read_on_any(round, is_batch ? milliseconds(0) : options_.statement_timeout, deadline);
    if (statements.empty()) return results;
    if (!results.failure) results.rows.erase(results.rows.end() - 2);  // The commit's.
    results.drop_front(2);
    return results;
  }

  std::unique_ptr<store::Session> begin(const store::Intent& intent) override;

 private:
  friend class PostgresSession;

  net::Semaphore::Permit take_slot(net::Deadline deadline) {
    net::Semaphore::Permit slot = request_slots_.acquire(deadline);
    if (!slot) throw Unavailable("No connection to the database became free in time.");
    return slot;
  }

  // Silence may be a slow statement or a dead server. A fresh connection tells them apart.
  Results run(Connection& connection, const Round& round, milliseconds time_for_each) {
    const net::Deadline give_up = net::after(time_for_each * round.size() + kConnectionWait - milliseconds(100));
    return connection.run(round, [&] { return net::Clock::now() < give_up && pool_.is_server_answering(); });
  }

  // A read changes nothing, so one that met a dead connection is sent again on a new one.
  Results read_on_any(const Round& round, milliseconds time_for_each, net::Deadline deadline) {
    for (int tries = 1;; ++tries) {
      bool was_connected = false;
      try {
        const Pool::Lease lease = pool_.acquire(deadline);
        was_connected = true;
        Results results = run(*lease, round, time_for_each);
        if (lease->is_in_transaction()) run(*lease, {&kRollback}, {});
        if (is_lost_) is_lost_ = false;
        return results;
      } catch (const ConnectionLost& lost) {
        pool_.close_idle();
        const bool has_time = net::Clock::now() + kConnectionWait / 2 < deadline;
        if (tries == 2 || !was_connected || !has_time) throw unreachable(lost);
      }
    }
  }

  // The reason names hosts and roles, so it goes to the log, once for each outage.
  Unavailable unreachable(const ConnectionLost& lost) {
    if (!is_lost_.exchange(true)) log::warn("the database cannot be reached: {}", lost.what());
    return Unavailable("The database cannot be reached.");
  }

  const store::DriverOptions options_;
  const sql::Statement batch_timeouts_ =
      set_timeouts(store::kBatchLockWait, std::min(store::kBatchStatementTime, options_.statement_timeout));
  const sql::Statement read_timeouts_ = set_timeouts(milliseconds(0), options_.statement_timeout);
  Pool pool_;
  net::Semaphore request_slots_;
  std::atomic<bool> is_lost_ = false;
};

class PostgresSession : public store::Session {
 public:
  PostgresSession(PostgresDriver& driver, const store::Intent& intent) : driver_(driver), intent_(intent) {}

  ~PostgresSession() override {
    try {
      if (lease_ && lease_->is_in_transaction()) driver_.run(*lease_, {&kRollback}, {});
    } catch (const std::exception& error) {
      log::debug("closing a connection in place of a rollback: {}", error.what());
    }
  }

  Results round(const Round& statements) override { return send(statements, false); }
  Results commit(const Round& statements) override { return send(statements, true); }

 private:
  Results send(const Round& statements, bool commits) {
    sql::Statements opening;
    if (!lease_) {
      connect();
      // A replica that freezes inside a transaction must not hold the lock for ever.
      opening = {kBeginWrite,
                 set_timeouts(intent_.lock_wait, driver_.options_.statement_timeout,
                              ", set_config('idle_in_transaction_session_timeout', '5000', true)"),
                 take_lock(intent_.lock)};
    }
    Round round = store::round_of(opening);
    round.insert(round.end(), statements.begin(), statements.end());
    if (commits) round.push_back(&kCommit);

    try {
      Results results = driver_.run(*lease_, round, driver_.options_.statement_timeout);
      if (results.failure && results.rows.size() < opening.size() &&
          results.failure->kind == store::Failure::Kind::timeout) {
        results.failure->kind = store::Failure::Kind::busy;  // It was waiting for the lock, not working.
      }
      if (commits && !results.failure) {
        results.rows.pop_back();
        release();
      }
      results.drop_front(opening.size());
      return results;
    } catch (const ConnectionLost& lost) {
      release();
      driver_.pool_.close_idle();
      if (!commits) throw driver_.unreachable(lost);
      log::warn("the database was lost during a commit: {}", lost.what());
      throw Unavailable(
          "The database was lost before it confirmed the write, so its outcome is unknown. It was not sent again.");
    }
  }

  // A write is never sent twice, so it must not be sent on a connection that is known to be dead.
  void connect() {
    const net::Deadline deadline = net::after(kConnectionWait);
    slot_ = driver_.take_slot(deadline);
    try {
      do {
        lease_.reset();
        lease_ = driver_.pool_.acquire(deadline);
      } while (lease_->has_closed());
    } catch (const ConnectionLost& lost) {
      throw driver_.unreachable(lost);
    }
  }

  void release() {
    lease_.reset();
    slot_.reset();
  }

  PostgresDriver& driver_;
  const store::Intent intent_;
  net::Semaphore::Permit slot_;
  Pool::Lease lease_;
};

std::unique_ptr<store::Session> PostgresDriver::begin(const store::Intent& intent) {
  return std::make_unique<PostgresSession>(*this, intent);
}

}  // namespace

std::unique_ptr<store::Driver> open(const std::string& url, const store::DriverOptions& options) {
  Connection::check_url(url);
  return std::make_unique<PostgresDriver>(url, options);
}

}  // namespace lockstep::postgres
