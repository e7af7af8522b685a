#include "engine/queue/once_table.h"

#include "sql/writer.h"

namespace lockstep::engine::once_table {

sql::Statement take(const std::string& key, const std::string& value, base::Instant now, base::Instant expires_at) {
  return {
      "INSERT INTO lockstep_once AS t (id, value, expires_at) VALUES ($1, $2, $4) ON CONFLICT (id) DO UPDATE SET "
      "value = CASE WHEN t.expires_at > $3 THEN t.value ELSE excluded.value END, "
      "expires_at = CASE WHEN t.expires_at > $3 THEN t.expires_at ELSE excluded.expires_at END RETURNING value",
      {key, value, now, expires_at}};
}

sql::Statement select_taken(const std::vector<std::string>& keys, sql::Dialect dialect) {
  sql::Writer sql(dialect);
  return (sql << "SELECT id FROM lockstep_once WHERE id").is_one_of(model::Storage::text, keys).finish();
}

OldRows expired() { return {.table = "lockstep_once", .condition = "expires_at < $1"}; }

}  // namespace lockstep::engine::once_table
