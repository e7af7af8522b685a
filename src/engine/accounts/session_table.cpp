#include "engine/accounts/session_table.h"

#include <fmt/core.h>

#include "auth/credential.h"
#include "base/crypto.h"
#include "base/text.h"
#include "store/column_list.h"

namespace lockstep::engine::session_table {
namespace {

constexpr store::ColumnList kColumns{
    "id, user_id, expires_at, created_at, updated_at, ip_address, user_agent, active_organization_id"};

constexpr std::size_t kMaxAgentBytes = 1024;

}  // namespace

sql::Statement select(const std::string& id) {
  return {fmt::format("SELECT {} FROM sys_session WHERE id = $1", kColumns.list()), {id}};
}

sql::Statement select_live(const std::string& user_id, base::Instant now) {
  return {fmt::format("SELECT {} FROM sys_session WHERE user_id = $1 AND expires_at > $2 ORDER BY created_at, id",
                      kColumns.list()),
          {user_id, now}};
}

json::Object read(const store::Row& row) {
  return {{"id", row[kColumns["id"]]},
          {"token", row[kColumns["id"]]},
          {"userId", row[kColumns["user_id"]]},
          {"expiresAt", row[kColumns["expires_at"]]},
          {"createdAt", row[kColumns["created_at"]]},
          {"updatedAt", row[kColumns["updated_at"]]},
          {"ipAddress", row[kColumns["ip_address"]]},
          {"userAgent", row[kColumns["user_agent"]]},
          {"activeOrganizationId", row[kColumns["active_organization_id"]]},
          {"activeTeamId", nullptr},
          {"impersonatedBy", nullptr}};
}

sql::Statement insert(const std::string& user_id, const std::string& token, const Client& client, base::Instant now) {
  const std::string agent = client.user_agent.substr(0, kMaxAgentBytes);
  return {
      "INSERT INTO sys_session (id, user_id, token, created_at, updated_at, expires_at, ip_address, user_agent, "
      "active_organization_id) SELECT $1, user_id, $3, $4, $4, $5, $6, $7, organization_id FROM ("
      "SELECT id, user_id, organization_id, created_at FROM sys_member WHERE user_id = $2 "
      "UNION ALL SELECT id, id, NULL, created_at FROM lockstep_guest WHERE id = $2"
      ") AS holder ORDER BY created_at, id LIMIT 1 RETURNING id",
      {base::new_id(), user_id, auth::token_digest(token), now, now + auth::kSessionLifetime, client.address,
       base::is_storable(agent) ? agent : ""}};
}

sql::Statement set_active_organization(const std::string& id, const std::optional<std::string>& organization) {
  return {"UPDATE sys_session SET active_organization_id = $2 WHERE id = $1", {id, organization}};
}

sql::Statement set_active_organization_of_user(const std::string& user_id, const std::string& organization) {
  return {"UPDATE sys_session SET active_organization_id = $2 WHERE user_id = $1", {user_id, organization}};
}

sql::Statement remove_by_digest(const std::string& digest) {
  return {"DELETE FROM sys_session WHERE token = $1", {digest}};
}

sql::Statement remove_own(const std::string& user_id, const std::string& id, const std::string& digest) {
  return {"DELETE FROM sys_session WHERE user_id = $1 AND (id = $2 OR token = $3) RETURNING id", {user_id, id, digest}};
}

sql::Statement remove_others(const std::string& user_id, const std::string& kept_id) {
  return {"DELETE FROM sys_session WHERE user_id = $1 AND id <> $2", {user_id, kept_id}};
}

sql::Statement remove_all(const std::string& user_id) {
  return {"DELETE FROM sys_session WHERE user_id = $1", {user_id}};
}

}  // namespace lockstep::engine::session_table
