#include "engine/accounts/api_key_table.h"

#include <fmt/core.h>

#include "store/column_list.h"

namespace lockstep::engine::api_key_table {
namespace {

constexpr store::ColumnList kListed{"id, name, prefix, last_used_at"};

}  // namespace

sql::Statement insert(const NewKey& key) {
  return {
      "INSERT INTO sys_api_key (id, user_id, key, name, prefix, expires_at, active_organization_id) "
      "VALUES ($1, $2, $3, $4, $5, $6, $7)",
      {key.id, key.user_id, key.digest, key.name, key.prefix, key.expires_at, key.organization}};
}

sql::Statement revoke_all(const std::string& user_id, base::Instant now) {
  return {"UPDATE sys_api_key SET revoked = true, updated_at = $2 WHERE user_id = $1 AND revoked = false",
          {user_id, now}};
}

sql::Statement select_working(const std::string& user_id, base::Instant now) {
  return {fmt::format("SELECT {} FROM sys_api_key WHERE user_id = $1 AND revoked = false "
                      "AND (expires_at IS NULL OR expires_at > $2) ORDER BY created_at, id",
                      kListed.list()),
          {user_id, now}};
}

json::Object read(const store::Row& row) {
  return {{"id", row[kListed["id"]]},
          {"name", row[kListed["name"]]},
          {"prefix", row[kListed["prefix"]]},
          {"last_used_at", row[kListed["last_used_at"]]}};
}

}  // namespace lockstep::engine::api_key_table
