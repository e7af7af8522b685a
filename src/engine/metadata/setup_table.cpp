#include "engine/metadata/setup_table.h"

#include <fmt/format.h>

#include "base/crypto.h"
#include "engine/accounts/assignment_table.h"
#include "store/column_list.h"

namespace lockstep::engine::setup_table {
namespace {

constexpr store::ColumnList kColumns{"'position' AS kind, name, label, description"};

}  // namespace

sql::Statement select_all() {
  return {
      fmt::format("SELECT {} FROM sys_position AS p WHERE NOT EXISTS "
                  "(SELECT 1 FROM sys_metadata WHERE type = 'position' AND name = p.name AND state <> 'draft') "
                  "UNION ALL SELECT 'binding', p.name, s.name, NULL FROM sys_position_permission_set AS b "
                  "JOIN sys_position AS p ON p.id = b.position_id "
                  "JOIN sys_permission_set AS s ON s.id = b.permission_set_id "
                  "UNION ALL SELECT 'off', 'permission', name, NULL FROM sys_permission_set WHERE NOT active "
                  "UNION ALL SELECT 'off', 'position', name, NULL FROM sys_position WHERE NOT active "
                  "UNION ALL SELECT 'off', metadata_type, name, NULL FROM sys_metadata_activation WHERE NOT active",
                  kColumns.list())};
}

Fact read(const store::Row& row) {
  return {row.text(kColumns["kind"]), row.text(kColumns["name"]), row.optional_text(kColumns["label"]),
          row.optional_text(kColumns["description"])};
}

sql::Statement put_position(const std::string& name, const std::optional<std::string>& label,
                            const std::optional<std::string>& description) {
  return {
      "INSERT INTO sys_position (id, name, label, description) VALUES ($1, $2, $3, $4) ON CONFLICT (name) "
      "DO UPDATE SET label = excluded.label, description = excluded.description, updated_at = excluded.updated_at",
      {base::new_id(), name, label, description}};
}

sql::Statements remove_position(const std::string& name) {
  return {assignment_table::remove_of_position(name),
          {"DELETE FROM sys_position_permission_set WHERE position_id IN (SELECT id FROM sys_position WHERE name = $1)",
           {name}},
          {"DELETE FROM sys_position WHERE name = $1", {name}}};
}

sql::Statement set_bound(const std::string& position, const std::string& set, bool is_bound) {
  if (!is_bound) {
    return {
        "DELETE FROM sys_position_permission_set WHERE position_id IN (SELECT id FROM sys_position WHERE name = $1) "
        "AND permission_set_id IN (SELECT id FROM sys_permission_set WHERE name = $2)",
        {position, set}};
  }
  return {
      "INSERT INTO sys_position_permission_set (id, position_id, permission_set_id) "
      "SELECT $3, p.id, s.id FROM sys_position AS p, sys_permission_set AS s "
      "WHERE p.name = $1 AND s.name = $2 ON CONFLICT DO NOTHING",
      {position, set, base::new_id()}};
}

sql::Statement set_active(std::string_view type, const std::string& name, bool is_active) {
  return {fmt::format("UPDATE {} SET active = $2 WHERE name = $1",
                      type == "permission" ? "sys_permission_set" : "sys_position"),
          {name, is_active}};
}

}  // namespace lockstep::engine::setup_table
