#include "engine/accounts/organization_table.h"

#include <fmt/core.h>

#include "store/column_list.h"

namespace lockstep::engine::organization_table {
namespace {

constexpr store::ColumnList kColumns{"o.id, o.name, o.slug, o.logo, o.created_at"};

}  // namespace

sql::Statement select_of_user(const std::string& user_id) {
  return {fmt::format("SELECT {} FROM sys_organization AS o JOIN sys_member AS m ON m.organization_id = o.id "
                      "WHERE m.user_id = $1 ORDER BY o.created_at, o.id",
                      kColumns.list()),
          {user_id}};
}

json::Object read(const store::Row& row) {
  return {{"id", row[kColumns["id"]]},     {"name", row[kColumns["name"]]}, {"slug", row[kColumns["slug"]]},
          {"logo", row[kColumns["logo"]]}, {"metadata", nullptr},           {"createdAt", row[kColumns["created_at"]]}};
}

sql::Statement select_first_id() { return {"SELECT id FROM sys_organization ORDER BY created_at, id LIMIT 1"}; }

sql::Statement lock(const std::string& id, sql::Dialect dialect) {
  return {
      fmt::format("SELECT 1 FROM sys_organization WHERE id = $1{}", sql::on_postgres(dialect, " FOR NO KEY UPDATE")),
      {id}};
}

}  // namespace lockstep::engine::organization_table
