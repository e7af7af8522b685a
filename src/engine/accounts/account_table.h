#pragma once

#include <string>

#include "base/time.h"
#include "json/value.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of sys_account, which holds the ways in which users sign in.
namespace lockstep::engine::account_table {

// All of a user's, and one of them as clients see it.
sql::Statement select_all(const std::string& user_id);
json::Object read(const store::Row& row);

// For a user who has none; one who has; and either.
sql::Statement insert_password(const std::string& user_id, const std::string& hash);
sql::Statement update_password(const std::string& user_id, const std::string& hash, base::Instant now);
sql::Statement put_password(const std::string& user_id, const std::string& hash, base::Instant now);

// Refuses if the password was changed while the old one was being verified. Until the commit, it cannot be.
sql::Statement require_password(const std::string& user_id, const std::string& hash, sql::Dialect dialect);

}  // namespace lockstep::engine::account_table
