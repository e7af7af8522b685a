#include "engine/accounts/guest_table.h"

#include <fmt/core.h>

namespace lockstep::engine::guest_table {
namespace {

sql::Statements remove_guests(std::string_view condition, const std::vector<sql::Param>& params) {
  const auto from = [&](std::string_view table, std::string_view column) {
    return sql::Statement{fmt::format("DELETE FROM {} WHERE {} IN (SELECT g.id FROM lockstep_guest AS g WHERE {})",
                                      table, column, condition),
                          params};
  };
  return {from("sys_session", "user_id"), from("sys_account", "user_id"), from("lockstep_guest", "id")};
}

}  // namespace

sql::Statement insert(const std::string& id, const std::string& name, const std::string& email,
                      const std::string& organization) {
  return {"INSERT INTO lockstep_guest (id, name, email, organization_id) VALUES ($1, $2, $3, $4)",
          {id, name, email, organization}};
}

sql::Statement set_name(const std::string& id, const std::string& name, base::Instant now) {
  return {"UPDATE lockstep_guest SET name = $2, updated_at = $3 WHERE id = $1", {id, name, now}};
}

sql::Statements make_user(const std::string& id, const std::string& email) {
  sql::Statements statements{
      {"INSERT INTO sys_user (id, name, email) SELECT id, name, email FROM lockstep_guest WHERE id = $1", {id}},
      {"DELETE FROM lockstep_guest WHERE id = $1", {id}}};
  append(statements, remove_guests("g.email = $1", {email}));
  return statements;
}

sql::Statements remove_uninvited() {
  return remove_guests("NOT EXISTS (SELECT 1 FROM lockstep_invitation AS i WHERE i.email = g.email)", {});
}

}  // namespace lockstep::engine::guest_table
