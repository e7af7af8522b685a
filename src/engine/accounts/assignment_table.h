#pragma once

#include <string>

#include "sql/statement.h"

// The statements of sys_user_position, besides those of the records API.
namespace lockstep::engine::assignment_table {

// Gives a row if the position of this name is assigned to anyone.
sql::Statement find_of_position(const std::string& position);

sql::Statement remove_all(const std::string& user_id);

sql::Statement remove_of_position(const std::string& position);

}  // namespace lockstep::engine::assignment_table
