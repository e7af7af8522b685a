#pragma once

#include <atomic>

#include "engine/transaction/database_router.h"
#include "scripts/sandbox.h"

namespace lockstep::engine {

// An asynchronous hook that waits for the commit.
struct DeferredHook {
  std::string name;
  json::Object context;  // Its `ctx`.
  int depth = 0;
  bool is_from_system = false;                  // The write that fired it had all permissions.
  std::shared_ptr<std::atomic<int>> runs_left;  // Shared with all that it fires in turn. Null until the commit.
};

// One try of a use case on records, with all the scripts that it fires. They share one transaction, which opens when
// the first of them needs it. Calls that reach the database suspend.
class UnitOfWork {
 public:
  UnitOfWork(View& view, scripts::Sandbox& sandbox, int depth) : view_(view), sandbox_(sandbox), depth_(depth) {}

  View& view() { return view_; }
  DatabaseRouter& router() { return router_; }
  sql::Dialect dialect() const { return router_.dialect(); }  // That of the transaction.
  scripts::Sandbox& sandbox() { return sandbox_; }

  // It must be called before the transaction opens, for each object that the use case itself writes.
  // Throws Error as DatabaseRouter::enter() does.
  void will_write(const model::ObjectSchema* object);

  std::vector<store::Rows> send(const sql::Statements& statements);
  std::vector<store::Rows> commit(const sql::Statements& statements);
  store::Transaction& transaction();

  bool is_open() const { return router_.is_open(); }

  // Commits, if scripts have opened the transaction and nothing has committed it.
  void finish();

  // Call it before waiting so long for a script. It keeps PostgreSQL from taking the transaction for that of a replica
  // that has frozen.
  void expect_wait(std::chrono::milliseconds wait);

  int& depth() { return depth_; }  // Of scripts within scripts.
  std::vector<DeferredHook>& deferred() { return deferred_; }

  // Grows with each write that a script makes.
  std::size_t& script_writes() { return script_writes_; }

 private:
  friend class Savepoint;

  View& view_;
  scripts::Sandbox& sandbox_;
  int depth_;
  DatabaseRouter router_{view_};
  net::Clock::time_point opened_;
  bool allows_long_waits_ = false;
  bool writes_system_object_ = false;
  std::vector<DeferredHook> deferred_;
  std::size_t script_writes_ = 0;
};

// A point in a unit's transaction that can be returned to. They must end in the reverse of the order they were set in.
class Savepoint {
 public:
  explicit Savepoint(UnitOfWork& unit)
      : unit_(&unit), deferred_(unit.deferred().size()), afterwards_(unit.router().afterwards().size()) {}

  // The statement that sets it, to be sent at once. Until then it costs nothing, and there is nothing to undo.
  sql::Statements set();

  bool is_set() const { return is_set_; }

  // The statement that keeps what was done since the last one was set.
  static sql::Statement release() { return {"RELEASE SAVEPOINT script"}; }

  // Undoes what was done since, and mends a transaction in which a statement has failed. Suspends.
  void roll_back();

 private:
  UnitOfWork* unit_;
  std::size_t deferred_;
  std::size_t afterwards_;
  bool is_set_ = false;
};

}  // namespace lockstep::engine
