#include "engine/accounts/user_admin.h"

#include <fmt/core.h>

#include "engine/accounts/account_gate.h"
#include "engine/accounts/session_list.h"

namespace lockstep::engine {
namespace {

void set_ban(View& view, const std::string& user_id, bool is_banned, const std::optional<std::string>& reason) {
  const store::Rows found = lock_organization(view, {select_account("id", user_id)}).front();
  if (found.empty()) throw Error(errors::kResourceNotFound, "There is no such user.");
  // A ban that was set by plain SQL has only suspended the user's credentials, so lifting it ends them.
  const bool was_banned = read_user(found[0])["banned"].is_true();
  sql::Statements statements = is_banned || was_banned ? end_access(view, user_id) : sql::Statements();
  statements.push_back(
      {"UPDATE sys_user SET banned = $2, ban_reason = $3 WHERE id = $1", {user_id, is_banned, reason}});
  view.begin().commit(statements);
}

}  // namespace

json::Object list_users(View& view, const UserQuery& query) {
  platform_admin(view);
  const std::string source = fmt::format("sys_user AS u WHERE {}(lower(u.{}), $1) > 0",
                                         view.dialect() == sql::Dialect::postgres ? "strpos" : "instr",
                                         query.searches_name ? "name" : "email");
  const std::string search = base::lower(query.search);
  const std::vector<store::Rows> found = view.query(
      {{fmt::format("SELECT {} FROM {} ORDER BY u.created_at, u.id LIMIT $2 OFFSET $3", kUserColumns, source),
        {search, query.slice.limit, query.slice.offset}},
       {"SELECT count(*) FROM " + source, {search}}});
  json::Array users;
  for (const store::Row row : found[0]) users.emplace_back(read_user(row));
  return {{"users", users},
          {"total", found[1][0].integer(0)},
          {"limit", query.slice.limit},
          {"offset", query.slice.offset}};
}

json::Object ban_user(View& view, const std::string& user_id, const std::optional<std::string>& reason) {
  if (platform_admin(view).user_id() == user_id) throw Error(errors::kInvalidRequest, "You cannot ban yourself.");
  set_ban(view, user_id, true, reason);
  return {{"userId", user_id}, {"banned", true}, {"banReason", reason}};
}

json::Object unban_user(View& view, const std::string& user_id) {
  platform_admin(view);
  set_ban(view, user_id, false, std::nullopt);
  return {{"userId", user_id}, {"banned", false}};
}

json::Object list_user_sessions(View& view, const std::string& user_id) {
  platform_admin(view);
  require_user(view, user_id);
  return {{"sessions", sessions_of(view, user_id)}};
}

json::Object revoke_user_sessions(View& view, const std::string& user_id) {
  platform_admin(view);
  require_user(view, user_id);
  view.begin().commit({end_sessions(user_id)});
  return {{"userId", user_id}};
}

}  // namespace lockstep::engine
