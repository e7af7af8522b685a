#include "engine/accounts/password_reset.h"

#include <stdexcept>

#include <fmt/core.h>

#include "auth/password.h"
#include "base/crypto.h"
#include "base/text.h"
#include "engine/accounts/account_gate.h"
#include "engine/accounts/passwords.h"
#include "engine/accounts/throttle.h"
#include "store/installation_table.h"
#include "store/schema.h"
#include "store/transaction.h"

namespace lockstep::engine {
namespace {

// Long enough to sit out a metadata change.
constexpr store::Intent kPatientWrite{store::Lock::shared, std::chrono::seconds(30)};

void require_installation(store::Transaction& transaction) {
  try {
    store::require_known_format(transaction.round({store::installation_table::select_format()})[0][0].integer(0));
  } catch (const store::SqlError& error) {
    if (!error.is(store::Failure::Kind::schema_mismatch)) throw;
    throw std::runtime_error("the database holds no Lockstep installation; give the --database that the server has");
  }
}

std::string name_admins(store::Transaction& transaction) {
  const std::vector<store::Rows> found = transaction.round(
      {sql::once("SELECT u.email FROM sys_user AS u WHERE " + has_admin_grant("u.id") + " ORDER BY 1 LIMIT 20")});
  std::vector<std::string> admins;
  for (const store::Row row : found[0]) admins.push_back(row.text(0));
  if (admins.empty()) return "There is no admin: start a server, which prints a link that creates one";
  return "The admins are: " + base::join(admins, ", ");
}

}  // namespace

sql::Statements replace_password(const std::string& user_id, const std::string& email, const std::string& hash,
                                 bool must_change, base::Instant now) {
  return {{"INSERT INTO sys_account (id, user_id, provider_id, account_id, password) VALUES ($1, $2, 'credential', $2, "
           "$3) ON CONFLICT (user_id, provider_id) DO UPDATE SET password = $3, updated_at = $4",
           {base::new_id(), user_id, hash, now}},
          {"UPDATE sys_user SET must_change_password = $2 WHERE id = $1", {user_id, must_change}},
          end_sessions(user_id),
          Throttle::forgive(email)};
}

LockedOut find_locked_out(store::Driver& driver, std::string_view email) {
  store::Trace trace;
  store::Transaction transaction(driver, kPatientWrite, trace);
  require_installation(transaction);
  const sql::Statement select{
      "SELECT u.id, u.email, u.banned, EXISTS (SELECT 1 FROM sys_member WHERE user_id = u.id) FROM sys_user AS u "
      "WHERE u.email = $1",
      {normal_email(email)}};
  const store::Rows found = transaction.round({select}).front();
  if (found.empty())
    throw std::runtime_error(fmt::format("no user has the address '{}'. {}", email, name_admins(transaction)));
  return {found[0].text(0), found[0].text(1), found[0].flag(2), found[0].flag(3)};
}

void reset_password(store::Driver& driver, const LockedOut& user, const std::string& password) {
  if (!base::is_storable(password)) throw std::runtime_error("a password must be UTF-8 text without NUL");
  Passwords::check(password);
  const std::string hash = auth::hash_password(password);
  store::Trace trace;
  store::Transaction transaction(driver, kPatientWrite, trace);
  require_installation(transaction);
  transaction.commit(replace_password(user.id, user.email, hash, false, base::now()));
}

}  // namespace lockstep::engine
