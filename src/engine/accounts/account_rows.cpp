#include "engine/accounts/account_rows.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "intl/case.h"

namespace lockstep::engine {

std::optional<std::string> normal_email(std::string_view text) {
  text = base::trim(text);
  if (text.size() > 254 || !base::is_storable(text) || !model::find_field_type("email")->format.holds(text))
    return std::nullopt;
  return intl::fold(text);
}

std::string require_email(std::string_view text) {
  std::optional<std::string> email = normal_email(text);
  if (!email) throw Error(errors::kInvalidEmail, "'email' must be an e-mail address.");
  return std::move(*email);
}

json::Object read_user(const store::Row& row) {
  return {{"id", row[0]},          {"email", row[1]},     {"name", row[2]},       {"emailVerified", row.flag(3)},
          {"image", row[4]},       {"createdAt", row[5]}, {"updatedAt", row[6]},  {"role", "user"},
          {"banned", row.flag(7)}, {"banReason", row[8]}, {"banExpires", nullptr}};
}

sql::Statement select_account(std::string_view key, const std::string& value) {
  return {fmt::format("SELECT {}, a.password FROM sys_user AS u LEFT JOIN sys_account AS a ON a.user_id = u.id "
                      "AND a.provider_id = 'credential' WHERE u.{} = $1",
                      kUserColumns, key),
          {value}};
}

Account read_account(const store::Rows& rows) {
  return rows.empty() ? Account() : Account{read_user(rows[0]), rows[0].text(9)};
}

json::Object require_user(View& view, const std::string& id) {
  const store::Rows rows = view.look_up(select_account("id", id));
  if (rows.empty()) throw Error(errors::kResourceNotFound, "There is no such user.");
  return read_user(rows[0]);
}

sql::Statement open_session(const View& view, const std::string& user_id, const std::string& token,
                            const Client& client) {
  const base::Instant now = view.now();
  const std::string agent = client.user_agent.substr(0, 1024);
  return {
      "INSERT INTO sys_session (id, user_id, token, created_at, updated_at, expires_at, ip_address, user_agent, "
      "active_organization_id) SELECT $1, user_id, $3, $4, $4, $5, $6, $7, organization_id FROM sys_member "
      "WHERE user_id = $2 ORDER BY created_at, id LIMIT 1 RETURNING id",
      {base::new_id(), user_id, auth::token_digest(token), now, now + auth::kSessionLifetime, client.address,
       base::is_storable(agent) ? agent : ""}};
}

sql::Statement end_sessions(const std::string& user_id) {
  return {"DELETE FROM sys_session WHERE user_id = $1", {user_id}};
}

sql::Statements end_access(const View& view, const std::string& user_id) {
  return {
      {"UPDATE sys_user SET updated_at = $2 WHERE id = $1", {user_id, view.now()}},
      end_sessions(user_id),
      {"UPDATE sys_api_key SET revoked = true, updated_at = $2 WHERE user_id = $1 AND revoked = false",
       {user_id, view.now()}},
      {"DELETE FROM lockstep_invitation WHERE inviter_id = $1 OR email IN (SELECT email FROM sys_user WHERE id = $1)",
       {user_id}}};
}

}  // namespace lockstep::engine
