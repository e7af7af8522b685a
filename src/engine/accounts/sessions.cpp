#include "engine/accounts/sessions.h"

#include <algorithm>

#include "engine/accounts/account_errors.h"
#include "engine/accounts/account_gate.h"
#include "engine/accounts/account_table.h"
#include "engine/accounts/email.h"
#include "engine/accounts/invitation_table.h"
#include "engine/accounts/password_reset.h"
#include "engine/accounts/session_table.h"
#include "engine/accounts/throttle.h"
#include "engine/accounts/user_table.h"

namespace lockstep::engine {
namespace {

using store::Rows;

std::vector<Rows> commit_or(const Error& wrong, store::Transaction& transaction, const sql::Statements& statements) {
  try {
    return transaction.commit(statements);
  } catch (const store::SqlError& error) {
    if (!error.is(store::Failure::Kind::refused)) throw;
    throw error.failure().detail == user_table::kBanned ? Error(errors::kBannedUser, "This user is banned.") : wrong;
  }
}

}  // namespace

SignedIn Sessions::sign_in(Call& call, std::string_view email, const std::string& password, const Client& client) {
  const Error wrong(errors::kInvalidEmailOrPassword, "The e-mail address or the password is wrong.");
  const std::string address = require_email(email);
  const user_table::Account account =
      authenticate(call, address, {user_table::select_by_email(address), user_table::select_guests(address)}, password,
                   client, wrong);

  const std::string& id = account.user.id;
  const std::string token = auth::new_token();
  fence_.run(call, [&](View& view) {
    const std::vector<Rows> results = commit_or(
        wrong, view.begin(),
        {account_table::require_password(id, account.password_hash, view.dialect()),
         user_table::note_sign_in(id, view.now()), user_table::require_no_ban(id),
         // A user who was removed has shown their old password, so an invitation lets them in here.
         invitation_table::readmit(id, address, view.now()), session_table::insert(id, token, client, view.now())});
    if (results.back().empty()) throw Error(errors::kForbidden, "This user belongs to no organization.");
  });
  return {token, account.user.to_json()};
}

void Sessions::sign_out(Call& call) {
  if (call.credential.digest.empty()) return;
  // By the token alone, so that a session ends even while it does not work, as during a ban.
  Call anonymous{.trace = std::move(call.trace)};
  fence_.run(anonymous,
             [&](View& view) { view.begin().commit({session_table::remove_by_digest(call.credential.digest)}); });
  call.trace = std::move(anonymous.trace);
}

SignedIn Sessions::change_password(Call& call, const std::string& current, const std::string& next, bool ends_sessions,
                                   OldKeys keys, const Client& client) {
  const Error wrong(errors::kInvalidPassword, "The current password is wrong.");
  const auto [email, own_account] = fence_.run(
      call, [](View& view) { return std::pair(require_session(view).principal().email, select_own_account(view)); });
  Passwords::check(next);
  const user_table::Account account = authenticate(call, email, {own_account}, current, client, wrong);

  const std::string hash = passwords_.hash(next);
  const std::optional<std::string> token = ends_sessions ? std::optional(auth::new_token()) : std::nullopt;
  const json::Array old_keys = fence_.run(call, [&](View& view) {
    const std::string& id = view.account_holder().user_id();
    sql::Statements statements{account_table::require_password(id, account.password_hash, view.dialect()),
                               account_table::update_password(id, hash, view.now()),
                               user_table::set_password_kind(id, user_table::PasswordKind::lasting),
                               user_table::require_no_ban(id)};
    if (token)
      append(statements, {session_table::remove_all(id), session_table::insert(id, *token, client, view.now())});
    append(statements, settle_old_keys(id, keys, view.now()));
    return list_old_keys(commit_or(wrong, view.begin(), statements), keys);
  });
  return {token, account.user.to_json(), old_keys};
}

user_table::Account Sessions::authenticate(Call& call, const std::string& email, sql::Statements candidates,
                                           const std::string& password, const Client& client, const Error& wrong) {
  const Throttle throttle(fence_, client, email);
  candidates.push_back(throttle.select_counts());
  const std::vector<user_table::Account> accounts = fence_.run(call, [&](View& view) {
    std::vector<Rows> found = view.query(candidates);
    throttle.require_room(found.back(), view.now());
    found.pop_back();
    const auto first = std::ranges::find_if_not(found, [](const Rows& rows) { return rows.empty(); });
    // An unknown address goes on with an empty hash, so that it is refused as a wrong password is.
    return first != found.end() ? user_table::read_accounts(*first) : std::vector<user_table::Account>(1);
  });
  const auto right = std::ranges::find_if(
      accounts, [&](const user_table::Account& account) { return passwords_.verify(account.password_hash, password); });
  throttle.settle(call, right != accounts.end());
  if (right == accounts.end()) throw Error(wrong);
  return *right;
}

}  // namespace lockstep::engine
