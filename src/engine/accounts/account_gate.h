#pragma once

#include <optional>
#include <string>

#include "engine/accounts/account_errors.h"
#include "engine/accounts/user_table.h"
#include "replica/gate.h"

// Who may manage accounts. Each throws Error for a refusal.
namespace lockstep::engine {

// For whatever concerns the caller's own session, or leads to a new credential that would outlast an API key.
// It lets a guest pass.
const auth::Caller& require_session(const View& view);

const auth::Caller& platform_admin(const View& view);

// An owner or admin of the organization, or a platform admin.
const auth::Caller& member_manager(const View& view);

// Nothing stands for the caller's own.
void require_own_organization(const View& view, const std::optional<std::string>& id);

// The role must exist. Only an owner or a platform admin may give or take `owner`.
void require_right_to_role(const auth::Caller& manager, std::string_view role);

// The caller's own row, for user_table::read_account(), whether they are a user or a guest.
sql::Statement select_own_account(const View& view);

// Suspends.
user_table::UserRow require_user(View& view, const std::string& id);

// Commits statements that make a user, and refuses an address that is taken. Suspends.
std::vector<store::Rows> commit_new_user(store::Transaction& transaction, const sql::Statements& statements);
Error address_taken();

// Changes of who is in charge take turns, or two admins could remove each other. This starts the view's transaction
// with that turn, and gives the results of `reads`. Commit through view.begin(), which proves the caller once more.
std::vector<store::Rows> lock_organization(View& view, sql::Statements reads = {});

}  // namespace lockstep::engine
