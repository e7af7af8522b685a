#include "engine/accounts/session_list.h"

#include <fmt/core.h>

#include "engine/accounts/account_gate.h"
#include "engine/accounts/account_rows.h"

namespace lockstep::engine {
namespace {

std::string select_sessions(std::string_view where) {
  return fmt::format(
      "SELECT id, user_id, expires_at, created_at, updated_at, ip_address, user_agent, active_organization_id "
      "FROM sys_session WHERE {} ORDER BY created_at, id",
      where);
}

// The id serves as the handle.
json::Object read_session(const store::Row& row) {
  return {{"id", row[0]},
          {"token", row[0]},
          {"userId", row[1]},
          {"expiresAt", row[2]},
          {"createdAt", row[3]},
          {"updatedAt", row[4]},
          {"ipAddress", row[5]},
          {"userAgent", row[6]},
          {"activeOrganizationId", row[7]},
          {"activeTeamId", nullptr},
          {"impersonatedBy", nullptr}};
}

}  // namespace

json::Value describe_session(View& view, const std::string& token) {
  if (!view.has_caller() || view.caller().principal().is_api_key) return nullptr;
  const auth::Caller& caller = view.caller();
  const auth::Principal& principal = caller.principal();
  const std::vector<store::Rows> found =
      view.query({select_account("id", principal.user_id), {select_sessions("id = $1"), {principal.session_id}}});
  json::Object user = read_account(found[0]).user;
  user.set("positions", json::array_of(caller.positions()));
  user.set("isPlatformAdmin", caller.is_platform_admin());
  if (principal.must_change_password) {
    user.set("authGate",
             json::Object{{"code", errors::kPasswordExpired.name}, {"message", "Change your password first."}});
  }
  json::Object session = read_session(found[1][0]);
  session.set("token", token);
  return json::Object{{"user", user}, {"session", session}};
}

json::Array sessions_of(View& view, const std::string& user_id) {
  const std::vector<store::Rows> found =
      view.query({{select_sessions("user_id = $1 AND expires_at > $2"), {user_id, view.now()}}});
  json::Array sessions;
  for (const store::Row row : found[0]) sessions.emplace_back(read_session(row));
  return sessions;
}

json::Array own_accounts(View& view) {
  const std::string& user_id = view.caller().user_id();
  const std::vector<store::Rows> found = view.query(
      {{"SELECT id, provider_id, account_id, created_at, updated_at FROM sys_account WHERE user_id = $1 ORDER BY id",
        {user_id}}});
  json::Array accounts;
  for (const store::Row row : found[0]) {
    accounts.emplace_back(json::Object{{"id", row[0]},
                                       {"providerId", row[1]},
                                       {"accountId", row[2]},
                                       {"userId", user_id},
                                       {"createdAt", row[3]},
                                       {"updatedAt", row[4]},
                                       {"scopes", json::Array()}});
  }
  return accounts;
}

void revoke_session(View& view, const std::string& token) {
  const sql::Statement revoke{"DELETE FROM sys_session WHERE user_id = $1 AND (id = $2 OR token = $3) RETURNING id",
                              {view.caller().user_id(), token, auth::Credential::from_token(token).digest}};
  if (view.begin().commit({revoke}).front().empty())
    throw Error(errors::kResourceNotFound, "You have no such session.");
}

void revoke_other_sessions(View& view) {
  const auth::Principal& principal = require_session(view).principal();
  view.begin().commit(
      {{"DELETE FROM sys_session WHERE user_id = $1 AND id <> $2", {principal.user_id, principal.session_id}}});
}

void revoke_own_sessions(View& view) {
  const std::string& user_id = view.caller().user_id();
  view.begin().commit({end_sessions(user_id)});
}

}  // namespace lockstep::engine
