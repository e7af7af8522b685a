#pragma once

#include <string>
#include <string_view>

#include "base/time.h"
#include "sql/statement.h"

// The statements of lockstep_guest. A guest's sessions and password are in the tables of users', under the guest's id.
namespace lockstep::engine::guest_table {

// A subquery with the columns of sys_user that clients see.
inline constexpr std::string_view kAsUsers =
    "(SELECT id, email, name, false AS email_verified, CAST(NULL AS text) AS image, created_at, updated_at, "
    "false AS banned, CAST(NULL AS text) AS ban_reason FROM lockstep_guest)";

sql::Statement insert(const std::string& id, const std::string& name, const std::string& email,
                      const std::string& organization);
sql::Statement set_name(const std::string& id, const std::string& name, base::Instant now);

// Makes a user of the guest, with the same id. Every other guest of the address goes, with sessions and password.
sql::Statements make_user(const std::string& id, const std::string& email);

// Removes in the same way those whose address has no invitation.
sql::Statements remove_uninvited();

}  // namespace lockstep::engine::guest_table
