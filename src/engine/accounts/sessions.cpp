#include "engine/accounts/sessions.h"

#include <fmt/core.h>

#include "engine/accounts/account_gate.h"
#include "engine/accounts/invitations.h"
#include "engine/accounts/throttle.h"

namespace lockstep::engine {
namespace {

using store::Rows;

// Refuses if the password was changed while the old one was being verified. Until the commit, it cannot be.
sql::Statement require_hash(const std::string& user_id, const std::string& hash, sql::Dialect dialect) {
  return {fmt::format("SELECT lockstep_refuse('password') WHERE NOT EXISTS (SELECT 1 FROM sys_account WHERE user_id = "
                      "$1 AND password = $2{})",
                      dialect == sql::Dialect::postgres ? " FOR NO KEY UPDATE" : ""),
          {user_id, hash}};
}

sql::Statement require_no_ban(const std::string& user_id) {
  return {"SELECT lockstep_refuse('banned') FROM sys_user WHERE id = $1 AND NOT banned = false", {user_id}};
}

std::vector<Rows> commit_or(const Error& wrong, store::Transaction& transaction, const sql::Statements& statements) {
  try {
    return transaction.commit(statements);
  } catch (const store::SqlError& error) {
    if (!error.is(store::Failure::Kind::refused)) throw;
    throw error.failure().detail == "banned" ? Error(errors::kBannedUser, "This user is banned.") : wrong;
  }
}

}  // namespace

SignedIn Sessions::sign_in(Call& call, std::string_view email, const std::string& password, const Client& client) {
  const Error wrong(errors::kInvalidEmailOrPassword, "The e-mail address or the password is wrong.");
  const std::string address = require_email(email);
  const Account account = authenticate(call, address, password, client, wrong);

  const std::string& id = account.user["id"].string();
  const std::string token = auth::new_token();
  fence_.run(call, [&](View& view) {
    const std::vector<Rows> results =
        commit_or(wrong, view.begin(),
                  {require_hash(id, account.hash, view.dialect()),
                   {"UPDATE sys_user SET last_login_at = $2 WHERE id = $1", {id, view.now()}},
                   require_no_ban(id),
                   rejoin_if_invited(view, id, address),
                   open_session(view, id, token, client)});
    if (results.back().empty()) throw Error(errors::kForbidden, "This user belongs to no organization.");
  });
  return {token, account.user};
}

void Sessions::sign_out(Call& call) {
  if (call.credential.digest.empty()) return;
  // By the token alone, so that a session ends even while it does not work, as during a ban.
  Call anonymous{.trace = std::move(call.trace)};
  fence_.run(anonymous, [&](View& view) {
    view.begin().commit({{"DELETE FROM sys_session WHERE token = $1", {call.credential.digest}}});
  });
  call.trace = std::move(anonymous.trace);
}

SignedIn Sessions::change_password(Call& call, const std::string& current, const std::string& next, bool ends_sessions,
                                   const Client& client) {
  const Error wrong(errors::kInvalidPassword, "The current password is wrong.");
  const std::string email = fence_.run(call, [](View& view) { return require_session(view).principal().email; });
  Passwords::check(next);
  const Account account = authenticate(call, email, current, client, wrong);

  const std::string hash = passwords_.hash(next);
  const std::optional<std::string> token = ends_sessions ? std::optional(auth::new_token()) : std::nullopt;
  fence_.run(call, [&](View& view) {
    const std::string& id = view.caller().user_id();
    sql::Statements statements{
        require_hash(id, account.hash, view.dialect()),
        {"UPDATE sys_account SET password = $2, updated_at = $3 WHERE user_id = $1 AND provider_id = 'credential'",
         {id, hash, view.now()}},
        {"UPDATE sys_user SET must_change_password = false WHERE id = $1", {id}},
        require_no_ban(id)};
    if (token) append(statements, {end_sessions(id), open_session(view, id, *token, client)});
    commit_or(wrong, view.begin(), statements);
  });
  return {token, account.user};
}

Account Sessions::authenticate(Call& call, const std::string& email, const std::string& password, const Client& client,
                               const Error& wrong) {
  const Throttle throttle(fence_, client, email);
  Account account = fence_.run(call, [&](View& view) {
    const std::vector<Rows> found = view.query({throttle.select_counts(), select_account("email", email)});
    throttle.require_room(found[0], view.now());
    return read_account(found[1]);
  });
  const bool is_right = passwords_.verify(account.hash, password);
  throttle.settle(call, is_right);
  if (!is_right) throw Error(wrong);
  return account;
}

}  // namespace lockstep::engine
