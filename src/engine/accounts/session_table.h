#pragma once

#include <optional>
#include <string>

#include "base/time.h"
#include "engine/accounts/account_types.h"
#include "json/value.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of sys_session. replica/ loads and extends sessions by itself.
namespace lockstep::engine::session_table {

// The second gives those that have not expired, the oldest first.
sql::Statement select(const std::string& id);
sql::Statement select_live(const std::string& user_id, base::Instant now);

// As clients see it. In place of the token it has the id, a handle that cannot sign in.
json::Object read(const store::Row& row);

// Gives a row for a member or a guest.
sql::Statement insert(const std::string& user_id, const std::string& token, const Client& client, base::Instant now);

// It leaves `updated_at` alone, which says when the session's term began.
sql::Statement set_active_organization(const std::string& id, const std::optional<std::string>& organization);

sql::Statement set_active_organization_of_user(const std::string& user_id, const std::string& organization);

sql::Statement remove_by_digest(const std::string& digest);

// Gives a row if the user had a session with that id or that digest.
sql::Statement remove_own(const std::string& user_id, const std::string& id, const std::string& digest);

sql::Statement remove_others(const std::string& user_id, const std::string& kept_id);
sql::Statement remove_all(const std::string& user_id);

}  // namespace lockstep::engine::session_table
