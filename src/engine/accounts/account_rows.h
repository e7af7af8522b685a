#pragma once

#include <optional>
#include <string>

#include "replica/gate.h"

// The statements and shapes that the use cases of accounts share.
namespace lockstep::engine {

// Where a request came from.
struct Client {
  std::string address;
  std::string network;  // The addresses that count as this one client.
  std::string user_agent;
};

struct SignedIn {
  std::optional<std::string> token;
  json::Object user;
};

// A stretch of a list.
struct Slice {
  std::int64_t limit = 0;
  std::int64_t offset = 0;
};

// An address in lower case, as it is stored. Nothing, or an Error, if it is not one.
std::optional<std::string> normal_email(std::string_view text);
std::string require_email(std::string_view text);

// Of `sys_user AS u`, for read_user().
inline constexpr std::string_view kUserColumns =
    "u.id, u.email, u.name, u.email_verified, u.image, u.created_at, u.updated_at, u.banned, u.ban_reason";

json::Object read_user(const store::Row& row);

// A user, and what signing in needs. Both are empty if there is no such user.
struct Account {
  json::Object user;
  std::string hash;
};

// `key` is a unique column of sys_user.
sql::Statement select_account(std::string_view key, const std::string& value);
Account read_account(const store::Rows& rows);

// Suspends. Throws Error if there is no such user.
json::Object require_user(View& view, const std::string& id);

// Returns a row unless the user belongs to no organization.
sql::Statement open_session(const View& view, const std::string& user_id, const std::string& token,
                            const Client& client);

sql::Statement end_sessions(const std::string& user_id);

// Ends a user's sessions and keys for good, and the invitations from and to them. It locks the user's row first, as
// whatever makes a credential does, so that none slips past it.
sql::Statements end_access(const View& view, const std::string& user_id);

}  // namespace lockstep::engine
