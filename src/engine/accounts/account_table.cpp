#include "engine/accounts/account_table.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "store/column_list.h"

namespace lockstep::engine::account_table {
namespace {

constexpr store::ColumnList kColumns{"id, provider_id, account_id, user_id, created_at, updated_at"};

}  // namespace

sql::Statement select_all(const std::string& user_id) {
  return {fmt::format("SELECT {} FROM sys_account WHERE user_id = $1 ORDER BY id", kColumns.list()), {user_id}};
}

json::Object read(const store::Row& row) {
  return {{"id", row[kColumns["id"]]},
          {"providerId", row[kColumns["provider_id"]]},
          {"accountId", row[kColumns["account_id"]]},
          {"userId", row[kColumns["user_id"]]},
          {"createdAt", row[kColumns["created_at"]]},
          {"updatedAt", row[kColumns["updated_at"]]},
          {"scopes", json::Array()}};
}

sql::Statement insert_password(const std::string& user_id, const std::string& hash) {
  return {
      "INSERT INTO sys_account (id, user_id, provider_id, account_id, password) "
      "VALUES ($1, $2, 'credential', $2, $3)",
      {base::new_id(), user_id, hash}};
}

sql::Statement update_password(const std::string& user_id, const std::string& hash, base::Instant now) {
  return {"UPDATE sys_account SET password = $2, updated_at = $3 WHERE user_id = $1 AND provider_id = 'credential'",
          {user_id, hash, now}};
}

sql::Statement put_password(const std::string& user_id, const std::string& hash, base::Instant now) {
  sql::Statement put = insert_password(user_id, hash);
  put.text += " ON CONFLICT (user_id, provider_id) DO UPDATE SET password = $3, updated_at = $4";
  put.params.emplace_back(now);
  return put;
}

sql::Statement require_password(const std::string& user_id, const std::string& hash, sql::Dialect dialect) {
  return {fmt::format("SELECT lockstep_refuse('password') "
                      "WHERE NOT EXISTS (SELECT 1 FROM sys_account WHERE user_id = $1 AND password = $2{})",
                      sql::on_postgres(dialect, " FOR NO KEY UPDATE")),
          {user_id, hash}};
}

}  // namespace lockstep::engine::account_table
