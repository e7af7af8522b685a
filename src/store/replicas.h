#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "base/time.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of lockstep_replica, in which replicas report themselves. It is there for operators: the table is
// not logged, and no answer rests on it.
namespace lockstep::store {

// A replica reports at least this often, and is no longer listed after it has been silent for kReplicaLapse.
inline constexpr std::chrono::seconds kReportInterval{10};
inline constexpr std::chrono::seconds kReplicaLapse{30};

// These two are about this process.
sql::Statement report_replica(sql::Dialect dialect, base::Instant started_at, std::int64_t position);
sql::Statement remove_replica();

// `now` is by the database's clock.
sql::Statement remove_lapsed_replicas(base::Instant now);

struct ReplicaRow {
  std::string id;
  std::string version;
  std::int64_t position = 0;
  std::string started_at;
  std::string seen_at;
};

// Those that have not lapsed, the oldest first.
sql::Statement select_replicas(base::Instant now);
ReplicaRow read_replica(const Row& row);

}  // namespace lockstep::store
