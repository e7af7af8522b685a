#pragma once

#include <string>
#include <string_view>

#include "sql/statement.h"

// The statements of sys_user_permission_set, besides those of the records API.
namespace lockstep::engine::grant_table {

// A condition for the statements of other tables: whether the user in this column has a platform admin's grant. It
// need not be in force, unless `at` is an instant in SQL.
std::string is_admin(std::string_view user_column, std::string_view at = "");

// Gives a row if the set of this name is granted to anyone.
sql::Statement find_of_set(const std::string& set_name);

// A grant for the whole platform, unless the user has that already.
sql::Statement insert(const std::string& user_id, const std::string& set_id);

sql::Statement remove_all(const std::string& user_id);

}  // namespace lockstep::engine::grant_table
