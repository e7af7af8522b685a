#include "engine/metadata/binding_table.h"

#include <fmt/core.h>

#include "base/crypto.h"

namespace lockstep::engine::binding_table {
namespace {

constexpr std::string_view kFindBindings =
    "SELECT 1 FROM sys_position_permission_set AS b JOIN sys_position AS p ON p.id = b.position_id "
    "JOIN sys_permission_set AS s ON s.id = b.permission_set_id WHERE p.name <> 'everyone'";

}  // namespace

sql::Statement bind_to_everyone(const std::string& set) {
  return {
      "INSERT INTO sys_position_permission_set (id, position_id, permission_set_id) "
      "SELECT $2, p.id, s.id FROM sys_position AS p, sys_permission_set AS s "
      "WHERE p.name = 'everyone' AND s.name = $1 ON CONFLICT DO NOTHING",
      {set, base::new_id()}};
}

sql::Statement unbind_from_everyone(const std::string& set) {
  return {
      "DELETE FROM sys_position_permission_set "
      "WHERE position_id IN (SELECT id FROM sys_position WHERE name = 'everyone') "
      "AND permission_set_id IN (SELECT id FROM sys_permission_set WHERE name = $1)",
      {set}};
}

sql::Statement find_of_position(const std::string& position) {
  return {fmt::format("{} AND p.name = $1 LIMIT 1", kFindBindings), {position}};
}

sql::Statement find_of_set(const std::string& set) {
  return {fmt::format("{} AND s.name = $1 LIMIT 1", kFindBindings), {set}};
}

}  // namespace lockstep::engine::binding_table
