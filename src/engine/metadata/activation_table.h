#pragma once

#include <string_view>

#include "sql/statement.h"

// The statements of sys_metadata_activation, which switches actions and flows on and off.
namespace lockstep::engine::activation_table {

// Writing it is a metadata change. `package_id` may be empty.
sql::Statement put(std::string_view type, std::string_view name, std::string_view package_id, bool is_active);

}  // namespace lockstep::engine::activation_table
