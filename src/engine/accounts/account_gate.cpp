#include "engine/accounts/account_gate.h"

#include "engine/accounts/organization_table.h"
#include "engine/accounts/user_table.h"

namespace lockstep::engine {

const auth::Caller& require_session(const View& view) {
  const auth::Caller& caller = view.account_holder();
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

sql::Statement select_own_account(const View& view) {
  const auth::Principal& principal = view.account_holder().principal();
  return principal.is_guest ? user_table::select_guest(principal.user_id) : user_table::select_by_id(principal.user_id);
}

user_table::UserRow require_user(View& view, const std::string& id) {
  std::optional<user_table::Account> found = user_table::read_account(view.look_up(user_table::select_by_id(id)));
  if (!found) throw Error(errors::kResourceNotFound, "There is no such user.");
  return std::move(found->user);
}

std::vector<store::Rows> commit_new_user(store::Transaction& transaction, const sql::Statements& statements) {
  try {
    return transaction.commit(statements);
  } catch (const store::SqlError& error) {
    if (error.is(store::Failure::Kind::duplicate)) throw address_taken();
    throw;
  }
}

Error address_taken() { return {errors::kUserExists, "A user with this e-mail address exists already."}; }

std::vector<store::Rows> lock_organization(View& view, sql::Statements reads) {
  reads.insert(reads.begin(), organization_table::lock(view.account_holder().principal().organization, view.dialect()));
  std::vector<store::Rows> results = view.begin().round(reads);
  results.erase(results.begin());
  return results;
}

}  // namespace lockstep::engine
