#pragma once

#include <string>

#include "engine/accounts/user_table.h"
#include "store/driver.h"

// Giving a user a password without asking for the old one.
namespace lockstep::engine {

// They also end the user's sessions, and clear the account's failed sign-ins.
sql::Statements replace_password(const std::string& user_id, const std::string& email, const std::string& hash,
                                 user_table::PasswordKind kind, base::Instant now);

struct LockedOut {
  std::string id;
  std::string email;
  bool is_banned = false;
  bool is_member = false;
};

// These two are for whoever can open the database, and so need no caller. They migrate nothing, and the triggers tell
// the replicas. They suspend, and throw with one line for the operator, which for an unknown address lists the admins.
LockedOut find_locked_out(store::Driver& driver, std::string_view email);
void reset_password(store::Driver& driver, const LockedOut& user, const std::string& password);

}  // namespace lockstep::engine
