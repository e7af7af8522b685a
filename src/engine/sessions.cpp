#include "engine/sessions.h"

#include <map>
#include <set>

#include <fmt/core.h>

#include "base/crypto.h"
#include "engine/users.h"

namespace lockstep::engine {
namespace {

using store::Row;
using store::Rows;

// A user, as clients see one, and what signing in needs.
struct Account {
  json::Object user;
  std::string hash;
};

sql::Statement select_account(std::string_view key, const std::string& value) {
  return {fmt::format("SELECT u.id, u.email, u.name, u.email_verified, u.image, u.created_at, u.updated_at, u.banned, "
                      "u.ban_reason, a.password "
                      "FROM sys_user AS u LEFT JOIN sys_account AS a ON a.user_id = u.id AND a.provider_id = "
                      "'credential' WHERE u.{} = $1",
                      key),
          {value}};
}

Account read_account(const Rows& rows) {
  if (rows.empty()) return {};
  const Row row = rows[0];
  return {{{"id", row[0]},
           {"email", row[1]},
           {"name", row[2]},
           {"emailVerified", row.flag(3)},
           {"image", row[4]},
           {"createdAt", row[5]},
           {"updatedAt", row[6]},
           {"role", "user"},
           {"banned", row.flag(7)},
           {"banReason", row[8]},
           {"banExpires", nullptr}},
          row.text(9)};
}

// Refuses if the password was changed while the old one was being verified. Until the commit, it cannot be.
sql::Statement require_hash(const std::string& user_id, const std::string& hash, sql::Dialect dialect) {
  return {fmt::format("SELECT lockstep_refuse('password') WHERE NOT EXISTS (SELECT 1 FROM sys_account WHERE user_id = "
                      "$1 AND password = $2{})",
                      dialect == sql::Dialect::postgres ? " FOR NO KEY UPDATE" : ""),
          {user_id, hash}};
}

// Returns a row unless the user belongs to no organization.
sql::Statement open_session(const std::string& user_id, const std::string& token, const Client& client) {
  const base::Instant now = base::now();
  const std::string agent = client.user_agent.substr(0, 1024);
  return {
      "INSERT INTO sys_session (id, user_id, token, created_at, updated_at, expires_at, ip_address, user_agent, "
      "active_organization_id) "
      "SELECT $1, user_id, $3, $4, $4, $5, $6, $7, organization_id FROM sys_member WHERE user_id = $2 ORDER BY "
      "created_at, id LIMIT 1 RETURNING id",
      {base::new_id(), user_id, auth::token_digest(token), now, now + kSessionLifetime, client.address,
       base::is_storable(agent) ? agent : ""}};
}

std::vector<Rows> commit_or(const Error& refusal, store::Transaction& transaction, const sql::Statements& statements) {
  try {
    return transaction.commit(statements);
  } catch (const store::SqlError& error) {
    if (error.is(store::Failure::Kind::refused)) throw refusal;
    throw;
  }
}

sql::Statement select_organizations(const std::string& user_id) {
  return {
      "SELECT o.id, o.name, o.slug, o.logo, o.created_at FROM sys_organization AS o JOIN sys_member AS m ON "
      "m.organization_id = o.id "
      "WHERE m.user_id = $1 ORDER BY o.created_at, o.id",
      {user_id}};
}

json::Object read_organization(const Row& row) {
  return {{"id", row[0]},   {"name", row[1]},      {"slug", row[2]},
          {"logo", row[3]}, {"metadata", nullptr}, {"createdAt", row[4]}};
}

json::Object merged_permissions(const View& view, const auth::Caller& caller) {
  std::map<std::string, model::ObjectRights> objects;
  std::map<std::string, json::Value> fields;
  std::set<std::string> system;
  json::Array names;
  json::Object tabs;
  for (const model::PermissionSet* set : caller.sets()) {
    names.emplace_back(set->name);
    system.insert(set->system_permissions.begin(), set->system_permissions.end());
    for (const auto& [object, rights] : set->objects) objects[object] |= rights;
    for (const auto& [app, visibility] : set->tabs) {
      if (tabs.find(app) == nullptr || tabs[app].string() == "hidden") tabs.set(app, visibility);
    }
    for (const auto& [object, rules] : set->fields) {
      for (const auto& rule : rules) {
        const model::FieldRights rights = caller.rights(object, rule.first);
        fields[object + "." + rule.first] = json::Object{{"readable", rights.readable}, {"editable", rights.editable}};
      }
    }
  }
  json::Object by_object;
  for (const auto& [name, rights] : objects) {
    const model::Object* object = view.catalog().object(name);
    by_object.set(name, (object != nullptr ? caller.rights(*object) : rights).to_json());
  }
  json::Object by_field;
  for (const auto& [name, rights] : fields) by_field.set(name, rights);
  return {{"authenticated", true},
          {"userId", caller.user_id()},
          {"tenantId", caller.principal().organization},
          {"positions", json::array_of(caller.positions())},
          {"permissionSets", names},
          {"objects", by_object},
          {"fields", by_field},
          {"systemPermissions", json::array_of(system)},
          {"tabPermissions", tabs}};
}

}  // namespace

SignedIn Sessions::sign_in(Call& call, std::string_view email, const std::string& password, const Client& client) {
  const std::optional<std::string> address = normal_email(email);
  if (!address) throw Error(errors::kInvalidEmail, "'email' must be an e-mail address.");
  const Error wrong(errors::kInvalidEmailOrPassword, "The e-mail address or the password is wrong.");

  const Account account =
      fence_.run(call, [&](View& view) { return read_account(view.look_up(select_account("email", *address))); });
  if (!passwords_.verify(account.hash, password)) throw Error(wrong);
  if (account.user["banned"].is_true()) throw Error(errors::kBannedUser, "This user is banned.");

  const std::string& id = account.user["id"].string();
  const std::string token = auth::new_token();
  fence_.run(call, [&](View& view) {
    const std::vector<Rows> results =
        commit_or(wrong, view.begin(),
                  {require_hash(id, account.hash, view.dialect()),
                   open_session(id, token, client),
                   {"UPDATE sys_user SET last_login_at = $2 WHERE id = $1", {id, base::now()}}});
    if (results[1].empty()) throw Error(errors::kForbidden, "This user belongs to no organization.");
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
  const Account account = fence_.run(
      call, [&](View& view) { return read_account(view.look_up(select_account("id", view.caller().user_id()))); });
  Passwords::check(next);
  if (!passwords_.verify(account.hash, current)) throw Error(wrong);

  const std::string hash = passwords_.hash(next);
  const std::optional<std::string> token = ends_sessions ? std::optional(auth::new_token()) : std::nullopt;
  fence_.run(call, [&](View& view) {
    const std::string& id = view.caller().user_id();
    sql::Statements statements{
        require_hash(id, account.hash, view.dialect()),
        {"UPDATE sys_account SET password = $2, updated_at = $3 WHERE user_id = $1 AND provider_id = 'credential'",
         {id, hash, base::now()}},
        {"UPDATE sys_user SET must_change_password = false WHERE id = $1", {id}}};
    if (token) {
      statements.push_back({"DELETE FROM sys_session WHERE user_id = $1", {id}});
      statements.push_back(open_session(id, *token, client));
    }
    commit_or(wrong, view.begin(), statements);
  });
  return {token, account.user};
}

json::Value Sessions::describe(Call& call) {
  return fence_.run(call, [&](View& view) -> json::Value {
    if (!view.has_caller()) return nullptr;
    const auth::Caller& caller = view.caller();
    const auth::Principal& principal = caller.principal();
    const std::vector<Rows> found =
        view.query({select_account("id", principal.user_id),
                    {"SELECT expires_at, created_at, updated_at, ip_address, user_agent FROM sys_session WHERE id = $1",
                     {principal.session_id}}});
    json::Object user = read_account(found[0]).user;
    user.set("positions", json::array_of(caller.positions()));
    user.set("isPlatformAdmin", caller.is_platform_admin());
    if (principal.must_change_password) {
      user.set("authGate",
               json::Object{{"code", errors::kPasswordExpired.name}, {"message", "Change your password first."}});
    }
    const Row row = found[1][0];
    const json::Object session{{"id", principal.session_id},
                               {"token", call.credential.token},
                               {"userId", principal.user_id},
                               {"expiresAt", row[0]},
                               {"createdAt", row[1]},
                               {"updatedAt", row[2]},
                               {"ipAddress", row[3]},
                               {"userAgent", row[4]},
                               {"activeOrganizationId", json::text_or_null(principal.active_organization)},
                               {"activeTeamId", nullptr},
                               {"impersonatedBy", nullptr}};
    return json::Object{{"user", user}, {"session", session}};
  });
}

json::Object Sessions::permissions(Call& call) {
  return fence_.run(call, [&](View& view) {
    return view.has_caller() ? merged_permissions(view, view.caller()) : json::Object{{"authenticated", false}};
  });
}

json::Array Sessions::organizations(Call& call) {
  return fence_.run(call, [&](View& view) {
    json::Array organizations;
    const Rows rows = view.look_up(select_organizations(view.caller().user_id()));
    for (const Row row : rows) organizations.emplace_back(read_organization(row));
    return organizations;
  });
}

json::Value Sessions::set_active_organization(Call& call, const std::optional<std::string>& id) {
  return fence_.run(call, [&](View& view) -> json::Value {
    const auth::Principal& principal = view.caller().principal();
    if (id && *id != principal.organization)
      throw Error(errors::kForbidden, "You are not a member of that organization.");
    const std::vector<Rows> results =
        view.begin().commit({{"UPDATE sys_session SET active_organization_id = $2, updated_at = $3 WHERE id = $1",
                              {principal.session_id, id, base::now()}},
                             select_organizations(principal.user_id)});
    for (const Row row : results[1]) {
      if (row[0] == id) return read_organization(row);
    }
    return nullptr;
  });
}

}  // namespace lockstep::engine
