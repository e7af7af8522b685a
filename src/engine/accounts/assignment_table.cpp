#include "engine/accounts/assignment_table.h"

namespace lockstep::engine::assignment_table {

sql::Statement find_of_position(const std::string& position) {
  return {"SELECT 1 FROM sys_user_position WHERE position = $1 LIMIT 1", {position}};
}

sql::Statement remove_all(const std::string& user_id) {
  return {"DELETE FROM sys_user_position WHERE user_id = $1", {user_id}};
}

sql::Statement remove_of_position(const std::string& position) {
  return {"DELETE FROM sys_user_position WHERE position = $1", {position}};
}

}  // namespace lockstep::engine::assignment_table
