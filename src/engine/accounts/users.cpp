#include "engine/accounts/users.h"

#include "base/crypto.h"
#include "engine/accounts/account_gate.h"
#include "engine/accounts/invitations.h"
#include "engine/accounts/password_reset.h"
#include "engine/accounts/throttle.h"

namespace lockstep::engine {
namespace {

sql::Statement find_admin() { return {"SELECT 1 FROM sys_user AS u WHERE " + has_admin_grant("u.id") + " LIMIT 1"}; }

Error address_taken() { return {errors::kUserExists, "A user with this e-mail address exists already."}; }

Error link_spent() { return {errors::kForbidden, "This set-up link is not valid, or has been used."}; }

sql::Statement find_setup_token(const std::string& digest) {
  return {"SELECT 1 FROM lockstep_setup_token WHERE digest = $1", {digest}};
}

NewUser checked(NewUser user) {
  const std::optional<std::string> email = normal_email(user.email);
  if (!email) throw Error(errors::kInvalidRequest, "'email' must be an e-mail address.");
  user.email = *email;
  if (base::trim(user.name).empty()) user.name = email->substr(0, email->find('@'));
  if (user.name.size() > 255 || !base::is_storable(user.name))
    throw Error(errors::kInvalidRequest, "'name' must be text of at most 255 bytes.");
  Passwords::check(user.password);
  return user;
}

sql::Statements insert_user(const std::string& id, const NewUser& user, const std::string& hash,
                            const std::string& organization, const char* role) {
  return {
      {"INSERT INTO sys_user (id, name, email, must_change_password) VALUES ($1, $2, $3, $4)",
       {id, user.name, user.email, user.must_change_password}},
      {"INSERT INTO sys_account (id, user_id, provider_id, account_id, password) VALUES ($1, $2, 'credential', $2, $3)",
       {base::new_id(), id, hash}},
      {"INSERT INTO sys_member (id, organization_id, user_id, role) VALUES ($1, $2, $3, $4)",
       {base::new_id(), organization, id, role}}};
}

std::vector<store::Rows> commit_user(store::Transaction& transaction, const sql::Statements& statements) {
  try {
    return transaction.commit(statements);
  } catch (const store::SqlError& error) {
    if (error.is(store::Failure::Kind::duplicate)) throw address_taken();
    throw;
  }
}

// Whoever chooses a user's password can sign in as that user.
const auth::Caller& password_giver(const View& view) {
  require_session(view);
  return platform_admin(view);
}

}  // namespace

json::Object Users::create(Call& call, const NewUser& user) {
  // Hashing is dear, so it waits until the caller is known, and stays outside what the fence may run again.
  const NewUser valid = fence_.run(call, [&](View& view) {
    password_giver(view);
    return checked(user);
  });
  const std::string hash = passwords_.hash(valid.password);
  return fence_.run(call, [&](View& view) {
    const std::string& organization = password_giver(view).principal().organization;
    const std::string id = base::new_id();
    commit_user(view.begin(), insert_user(id, valid, hash, organization, "member"));
    return json::Object{{"user", json::Object{{"id", id}, {"email", valid.email}, {"name", valid.name}}},
                        {"mustChangePassword", valid.must_change_password},
                        {"organizationId", organization}};
  });
}

json::Object Users::set_password(Call& call, const std::string& user_id, const std::string& password,
                                 bool must_change) {
  const std::string email = fence_.run(call, [&](View& view) {
    password_giver(view);
    Passwords::check(password);
    return require_user(view, user_id)["email"].string();
  });
  const std::string hash = passwords_.hash(password);
  fence_.run(call, [&](View& view) {
    password_giver(view);
    view.begin().commit(replace_password(user_id, email, hash, must_change, view.now()));
  });
  return {{"userId", user_id}, {"mustChangePassword", must_change}};
}

SignedIn Users::sign_up(Call& call, const NewUser& user, const Client& client) {
  const Error closed(errors::kSelfRegistrationClosed, "Only an address that is invited can sign up.");
  require_email(user.email);
  const NewUser valid = checked(user);
  const bool is_invited =
      fence_.run(call, [&](View& view) { return !view.look_up(select_invitation(view, valid.email)).empty(); });
  // Asking which addresses are invited is guessing too.
  Throttle(fence_, client).settle(call, is_invited);
  if (!is_invited) throw Error(closed);

  const std::string hash = passwords_.hash(valid.password);
  return fence_.run(call, [&](View& view) {
    store::Transaction& transaction = view.begin();
    const store::Rows invitation = transaction.round({select_invitation(view, valid.email)}).front();
    if (invitation.empty()) throw Error(closed);
    const std::string id = base::new_id();
    const std::string token = auth::new_token();
    sql::Statements statements = insert_user(id, valid, hash, invitation[0].text(0), "member");
    append(statements, {open_session(view, id, token, client), select_account("id", id)});
    return SignedIn{token, read_account(commit_user(transaction, statements).back()).user};
  });
}

bool Users::has_admin(Call& call) {
  return fence_.run(call, [&](View& view) { return !view.look_up(find_admin()).empty(); });
}

bool Users::create_first_admin(Call& call, const NewUser& user) {
  return !has_admin(call) && add_first_admin(call, user, std::nullopt);
}

std::optional<std::string> Users::issue_setup_token(Call& call) {
  if (has_admin(call)) return std::nullopt;
  std::string token = auth::new_token();
  fence_.run(call, [&](View& view) {
    view.begin().commit({{"INSERT INTO lockstep_setup_token VALUES ($1)", {auth::token_digest(token)}}});
  });
  return token;
}

void Users::claim(Call& call, std::string_view token, const NewUser& user) {
  const std::string digest = auth::token_digest(token);
  const bool is_known = fence_.run(call, [&](View& view) { return !view.look_up(find_setup_token(digest)).empty(); });
  if (!is_known || !add_first_admin(call, user, digest)) throw link_spent();
}

bool Users::add_first_admin(Call& call, const NewUser& user, const std::optional<std::string>& token_digest) {
  const NewUser valid = checked(user);
  const std::string hash = passwords_.hash(valid.password);
  return fence_.run(call, [&](View& view) {
    store::Transaction& transaction = view.begin(store::Lock::exclusive);
    const std::vector<store::Rows> found = transaction.round({
        find_admin(),
        find_setup_token(token_digest.value_or("")),
        {"SELECT first_admin_id FROM lockstep_installation WHERE NOT EXISTS (SELECT 1 FROM sys_member WHERE user_id = "
         "first_admin_id) "
         "AND NOT EXISTS (SELECT 1 FROM sys_user WHERE id = first_admin_id) AND NOT EXISTS (SELECT 1 FROM sys_account "
         "WHERE user_id = first_admin_id)"},
        {"SELECT id FROM sys_organization ORDER BY created_at, id LIMIT 1"},
    });
    if (!found[0].empty() || (token_digest && found[1].empty())) return false;
    const catalog::Set* full_access = view.catalog().set_named("admin_full_access");
    if (found[3].empty() || full_access == nullptr) {
      throw Error(errors::kInvalidRequest, "The default organization or the set admin_full_access has been deleted.");
    }

    const std::string id = found[2].empty() ? base::new_id() : found[2][0].text(0);
    sql::Statements statements = insert_user(id, valid, hash, found[3][0].text(0), "owner");
    statements.push_back(
        {"INSERT INTO sys_user_permission_set (id, user_id, permission_set_id) VALUES ($1, $2, $3) ON CONFLICT DO "
         "NOTHING",
         {base::new_id(), id, full_access->id}});
    statements.push_back({"DELETE FROM lockstep_setup_token"});
    commit_user(transaction, statements);
    return true;
  });
}

}  // namespace lockstep::engine
