#include "engine/accounts/grant_table.h"

#include <fmt/core.h>

#include "base/crypto.h"

namespace lockstep::engine::grant_table {

std::string is_admin(std::string_view user_column, std::string_view at) {
  const std::string window =
      at.empty() ? ""
                 : fmt::format(" AND coalesce(g.valid_from <= {0}, true) AND coalesce({0} < g.valid_until, true)", at);
  return fmt::format(
      "EXISTS (SELECT 1 FROM sys_user_permission_set AS g JOIN sys_permission_set AS s ON s.id = g.permission_set_id "
      "WHERE g.user_id = {} AND s.name = 'admin_full_access' AND g.organization_id IS NULL{})",
      user_column, window);
}

sql::Statement find_of_set(const std::string& set_name) {
  return {
      "SELECT 1 FROM sys_user_permission_set AS g JOIN sys_permission_set AS s ON s.id = g.permission_set_id "
      "WHERE s.name = $1 LIMIT 1",
      {set_name}};
}

sql::Statement insert(const std::string& user_id, const std::string& set_id) {
  return {
      "INSERT INTO sys_user_permission_set (id, user_id, permission_set_id) VALUES ($1, $2, $3) "
      "ON CONFLICT DO NOTHING",
      {base::new_id(), user_id, set_id}};
}

sql::Statement remove_all(const std::string& user_id) {
  return {"DELETE FROM sys_user_permission_set WHERE user_id = $1", {user_id}};
}

}  // namespace lockstep::engine::grant_table
