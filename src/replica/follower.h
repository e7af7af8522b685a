#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "auth/principal_cache.h"
#include "catalog/catalog.h"
#include "net/sync.h"
#include "replica/database_clock.h"
#include "replica/principal_loader.h"
#include "store/reader.h"

namespace lockstep::replica {

// The catalog as it was at one point of the log.
struct Snapshot {
  store::Cursor cursor;
  std::shared_ptr<const catalog::Catalog> catalog;
};

// What a request starts from. Both parts were true at the snapshot's cursor, and may be stale by now.
struct Basis {
  std::shared_ptr<const Snapshot> snapshot;
  std::shared_ptr<const auth::Principal> principal;  // Null if it is not cached, or there is none.
};

// This replica's caches, and how far they have followed the log. Any fiber may use it.
//
// Its invariant: the catalog and every cached principal are exactly what the database held at the cursor. Nothing
// here makes an answer fresh; the fence does that, by asking the log what came after the cursor.
class Follower {
 public:
  // Loads everything. Suspends, and throws Unavailable. `driver` and `reader` must outlive this.
  Follower(store::Driver& driver, store::Reader& reader, std::size_t principal_capacity);

  Basis basis(const auth::Credential& credential);
  std::shared_ptr<const Snapshot> snapshot();

  // Moves up to the page's head if that needs no I/O. Returns whether the follower is there, or past it.
  bool advance(const store::LogPage& page);

  // Gets to the page's head or past it. `seen` is a snapshot from before the page was read.
  // Suspends, and throws Unavailable.
  void reach(const std::shared_ptr<const Snapshot>& seen, const store::LogPage& page, store::Trace& trace);

  // Reads what changed, unless someone else has moved the follower on from `seen`; returns whether it read.
  // Suspends, and throws Unavailable.
  bool catch_up(const std::shared_ptr<const Snapshot>& seen, store::Trace& trace);

  // Caches a principal if the log proves that nothing has touched it since it was read.
  std::optional<Basis> admit(const auth::Credential& credential, const LoadedPrincipal& loaded);

  // Rings each time the cursor moves.
  net::Bell& moved() { return moved_; }

  // Each page of the log is a reading of it.
  const DatabaseClock& clock() const { return clock_; }

 private:
  store::Rows fetch(const sql::Statement& statement, std::int64_t since, store::Trace& trace);
  void reload(store::Trace& trace);

  // These need the mutex.
  void pass(std::span<const store::Entry> entries, const store::Cursor& head,
            std::shared_ptr<const catalog::Catalog> catalog);
  void start_afresh(const store::Cursor& head, std::shared_ptr<const catalog::Catalog> catalog);

  store::Driver& driver_;
  store::Reader& reader_;
  net::Semaphore catching_up_{1};
  net::Bell moved_;
  DatabaseClock clock_;

  std::mutex mutex_;
  std::shared_ptr<const Snapshot> snapshot_;
  auth::PrincipalCache principals_;
  store::LogPage recent_;  // The entries last passed, up to the cursor. They judge loads that were under way.
  bool is_reading_ = false;
};

}  // namespace lockstep::replica
