#include "engine/accounts/account_gate.h"

#include <fmt/core.h>

namespace lockstep::engine {

const auth::Caller& require_session(const View& view) {
  const auth::Caller& caller = view.caller();
  if (caller.principal().is_api_key) throw Error(errors::kPermissionDenied, "This needs a session, not an API key.");
  return caller;
}

const auth::Caller& platform_admin(const View& view) {
  const auth::Caller& caller = admitted_caller(view);
  if (!caller.is_platform_admin()) throw Error(errors::kPermissionDenied, "Only a platform admin may do this.");
  return caller;
}

const auth::Caller& member_manager(const View& view) {
  const auth::Caller& caller = admitted_caller(view);
  if (!caller.is_organization_admin() && !caller.is_platform_admin())
    throw Error(errors::kForbidden, "Only an owner or an admin may manage members.");
  return caller;
}

void require_own_organization(const View& view, const std::optional<std::string>& id) {
  const std::string& own = view.caller().principal().organization;
  if (id && *id != own) throw Error(errors::kForbidden, "You are not a member of that organization.");
}

void require_right_to_role(const auth::Caller& manager, std::string_view role) {
  if (role != "owner" && role != "admin" && role != "member")
    throw Error(errors::kRoleNotFound, "'role' must be owner, admin or member.");
  if (role == "owner" && manager.principal().role != "owner" && !manager.is_platform_admin())
    throw Error(errors::kForbidden, "Only an owner or a platform admin may make or unmake an owner.");
}

std::string has_admin_grant(std::string_view user_column, std::string_view at) {
  const std::string window =
      at.empty() ? ""
                 : fmt::format(" AND coalesce(g.valid_from <= {0}, true) AND coalesce({0} < g.valid_until, true)", at);
  return fmt::format(
      "EXISTS (SELECT 1 FROM sys_user_permission_set AS g JOIN sys_permission_set AS s ON s.id = g.permission_set_id "
      "WHERE g.user_id = {} AND s.name = 'admin_full_access' AND g.organization_id IS NULL{})",
      user_column, window);
}

std::vector<store::Rows> lock_organization(View& view, sql::Statements reads) {
  // SQLite's writers take turns anyway.
  const bool needs_lock = view.dialect() == sql::Dialect::postgres;
  reads.insert(reads.begin(), sql::Statement{fmt::format("SELECT 1 FROM sys_organization WHERE id = $1{}",
                                                         needs_lock ? " FOR NO KEY UPDATE" : ""),
                                             {view.caller().principal().organization}});
  std::vector<store::Rows> results = view.begin().round(reads);
  results.erase(results.begin());
  return results;
}

}  // namespace lockstep::engine
