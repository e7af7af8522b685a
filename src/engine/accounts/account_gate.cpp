#include "engine/accounts/account_gate.h"

#include "engine/accounts/organization_table.h"
#include "engine/accounts/user_table.h"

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

user_table::UserRow require_user(View& view, const std::string& id) {
  std::optional<user_table::Account> found = user_table::read_account(view.look_up(user_table::select_by_id(id)));
  if (!found) throw Error(errors::kResourceNotFound, "There is no such user.");
  return std::move(found->user);
}

std::vector<store::Rows> lock_organization(View& view, sql::Statements reads) {
  reads.insert(reads.begin(), organization_table::lock(view.caller().principal().organization, view.dialect()));
  std::vector<store::Rows> results = view.begin().round(reads);
  results.erase(results.begin());
  return results;
}

}  // namespace lockstep::engine
