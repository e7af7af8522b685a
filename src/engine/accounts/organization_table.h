#pragma once

#include <string>

#include "json/value.h"
#include "sql/statement.h"
#include "store/rows.h"

// The statements of sys_organization.
namespace lockstep::engine::organization_table {

// Those that a user is a member of, the oldest first; and one of them as clients see it.
sql::Statement select_of_user(const std::string& user_id);
json::Object read(const store::Row& row);

// That of the organization which was made with the installation, unless it has been deleted.
sql::Statement select_first_id();

// Locks the row until the commit.
sql::Statement lock(const std::string& id, sql::Dialect dialect);

}  // namespace lockstep::engine::organization_table
