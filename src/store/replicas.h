#pragma once

#include <chrono>
#include <cstdint>

#include "base/time.h"
#include "sql/statement.h"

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

// Gives id, version, position, started_at and seen_at, the oldest replica first.
sql::Statement select_replicas(base::Instant now);

}  // namespace lockstep::store
