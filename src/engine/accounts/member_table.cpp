#include "engine/accounts/member_table.h"

#include <fmt/core.h>

#include "base/crypto.h"
#include "engine/accounts/grant_table.h"
#include "store/column_list.h"

namespace lockstep::engine::member_table {
namespace {

constexpr store::ColumnList kMember{
    "m.id, m.organization_id, m.user_id, m.role, m.created_at, u.name, u.email, u.image"};
constexpr store::ColumnList kStanding = kMember.followed_by(
    "{is_admin} AS is_platform_admin, "
    "EXISTS (SELECT 1 FROM sys_member AS o JOIN sys_user AS ou ON ou.id = o.user_id WHERE o.organization_id = $1 "
    "AND o.id <> m.id AND o.role = 'owner' AND ou.banned = false) AS is_there_another_owner");

constexpr std::string_view kOfOrganization =
    "sys_member AS m JOIN sys_user AS u ON u.id = m.user_id WHERE m.organization_id = $1";

}  // namespace

sql::Statement select(const std::string& organization, const std::string& user_id) {
  return {fmt::format("SELECT {} FROM {} AND m.user_id = $2", kMember.list(), kOfOrganization),
          {organization, user_id}};
}

sql::Statement select_page(const std::string& organization, const std::optional<std::string>& only_user,
                           const Slice& slice) {
  return {fmt::format("SELECT {} FROM {} AND ($2 OR m.user_id = $3) ORDER BY m.created_at, m.id LIMIT $4 OFFSET $5",
                      kMember.list(), kOfOrganization),
          {organization, !only_user.has_value(), only_user, slice.limit, slice.offset}};
}

MemberRow read(const store::Row& row) {
  return {.id = row.text(kMember["id"]),
          .organization = row.text(kMember["organization_id"]),
          .user_id = row.text(kMember["user_id"]),
          .role = row.text(kMember["role"]),
          .created_at = row.text(kMember["created_at"]),
          .name = row.text(kMember["name"]),
          .email = row.text(kMember["email"]),
          .image = row.optional_text(kMember["image"])};
}

sql::Statement count(const std::string& organization, const std::optional<std::string>& only_user) {
  return {fmt::format("SELECT count(*) FROM {} AND ($2 OR m.user_id = $3)", kOfOrganization),
          {organization, !only_user.has_value(), only_user}};
}

sql::Statement select_standing(const std::string& organization, const std::string& id,
                               const std::optional<std::string>& email) {
  const std::string is_admin = grant_table::is_admin("m.user_id");
  const std::string columns = fmt::format(fmt::runtime(kStanding.list()), fmt::arg("is_admin", is_admin));
  return {fmt::format("SELECT {} FROM {} AND (m.id = $2 OR u.email = $3)", columns, kOfOrganization),
          {organization, id, email}};
}

Standing read_standing(const store::Row& row) {
  return {read(row), row.flag(kStanding["is_platform_admin"]), row.flag(kStanding["is_there_another_owner"])};
}

sql::Statement find(const std::string& organization, const std::string& user_id) {
  return {"SELECT 1 FROM sys_member WHERE organization_id = $1 AND user_id = $2", {organization, user_id}};
}

sql::Statement find_by_email(const std::string& email) {
  return {"SELECT 1 FROM sys_member AS m JOIN sys_user AS u ON u.id = m.user_id WHERE u.email = $1", {email}};
}

sql::Statement insert(const std::string& organization, const std::string& user_id, std::string_view role) {
  return {"INSERT INTO sys_member (id, organization_id, user_id, role) VALUES ($1, $2, $3, $4)",
          {base::new_id(), organization, user_id, role}};
}

sql::Statement set_role(const std::string& organization, const std::string& user_id, const std::string& role,
                        base::Instant now) {
  return {"UPDATE sys_member SET role = $3, updated_at = $4 WHERE organization_id = $1 AND user_id = $2",
          {organization, user_id, role, now}};
}

sql::Statement remove(const std::string& id) { return {"DELETE FROM sys_member WHERE id = $1", {id}}; }

}  // namespace lockstep::engine::member_table
