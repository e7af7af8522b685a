#pragma once

#include <string>

#include "sql/statement.h"

// The statements of sys_position_permission_set, besides those of the records API. Sets and positions are given by
// their names.
namespace lockstep::engine::binding_table {

sql::Statement bind_to_everyone(const std::string& set);
sql::Statement unbind_from_everyone(const std::string& set);

// Each gives a row if there is such a binding, other than to `everyone`.
sql::Statement find_of_position(const std::string& position);
sql::Statement find_of_set(const std::string& set);

}  // namespace lockstep::engine::binding_table
