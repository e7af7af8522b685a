#include "store/replicas.h"

#include <fmt/core.h>

#include "base/version.h"
#include "sql/ddl.h"
#include "store/column_list.h"

namespace lockstep::store {
namespace {

constexpr ColumnList kReplicaColumns{"id, version, position, started_at, seen_at"};

}  // namespace

sql::Statement report_replica(sql::Dialect dialect, base::Instant started_at, std::int64_t position) {
  return {fmt::format("INSERT INTO lockstep_replica (id, version, position, started_at, seen_at) VALUES ($1, $2, $3, "
                      "$4, {}) ON CONFLICT (id) DO UPDATE SET position = excluded.position, seen_at = excluded.seen_at",
                      sql::current_instant(dialect)),
          {base::node_id(), base::version(), position, started_at}};
}

sql::Statement remove_replica() { return {"DELETE FROM lockstep_replica WHERE id = $1", {base::node_id()}}; }

sql::Statement remove_lapsed_replicas(base::Instant now) {
  return {"DELETE FROM lockstep_replica WHERE seen_at <= $1", {now - kReplicaLapse}};
}

sql::Statement select_replicas(base::Instant now) {
  return {
      fmt::format("SELECT {} FROM lockstep_replica WHERE seen_at > $1 ORDER BY started_at, id", kReplicaColumns.list()),
      {now - kReplicaLapse}};
}

ReplicaRow read_replica(const Row& row) {
  return {.id = row.text(kReplicaColumns["id"]),
          .version = row.text(kReplicaColumns["version"]),
          .position = row.integer(kReplicaColumns["position"]),
          .started_at = row.text(kReplicaColumns["started_at"]),
          .seen_at = row.text(kReplicaColumns["seen_at"])};
}

}  // namespace lockstep::store
