#include "engine/accounts/members.h"

#include <fmt/core.h>

#include "engine/accounts/account_gate.h"
#include "plan/policies.h"

namespace lockstep::engine {
namespace {

using store::Row;
using store::Rows;

constexpr std::string_view kColumns =
    "m.id, m.organization_id, m.user_id, m.role, m.created_at, u.name, u.email, u.image";
constexpr std::string_view kMembers =
    "sys_member AS m JOIN sys_user AS u ON u.id = m.user_id WHERE m.organization_id = $1";

bool reads_every_row(const plan::Context& context, std::string_view name) {
  const model::ObjectSchema& object = *context.catalog.object(name);
  return context.caller.rights(object).read && plan::picking_policies(context, object, "select").empty();
}

// A member whom the caller may change, found with the organization locked.
struct TargetMember {
  json::Object shown;
  std::string id;
  std::string user_id;
  bool is_platform_admin;
  bool is_last_owner;
};

TargetMember lock_target(View& view, const std::string& id, const std::optional<std::string>& email) {
  const auth::Caller& manager = member_manager(view);
  const sql::Statement select{
      fmt::format("SELECT {}, {}, EXISTS (SELECT 1 FROM sys_member AS o JOIN sys_user AS ou ON ou.id = o.user_id "
                  "WHERE o.organization_id = $1 AND o.id <> m.id AND o.role = 'owner' AND ou.banned = false) "
                  "FROM {} AND (m.id = $2 OR u.email = $3)",
                  kColumns, has_admin_grant("m.user_id"), kMembers),
      {manager.principal().organization, id, email}};
  const Rows found = lock_organization(view, {select}).front();
  if (found.empty()) throw Error(errors::kMemberNotFound, "There is no such member.");
  const Row row = found[0];
  const bool is_owner = row[3] == "owner";
  if (is_owner) require_right_to_role(manager, "owner");
  if (row.flag(8) && !manager.is_platform_admin())
    throw Error(errors::kForbidden, "Only a platform admin may change a platform admin's membership.");
  return {read_member(view, row), row.text(0), row.text(2), row.flag(8), is_owner && !row.flag(9)};
}

Error last_owner() { return {errors::kLastOwner, "This is the last owner. Make another one first."}; }

}  // namespace

json::Object own_membership(View& view) {
  const Rows rows = view.look_up(select_own_membership(view));
  return read_member(view, rows[0]);
}

json::Object list_members(View& view, const Slice& slice) {
  const plan::Context context = context_of(view);
  const bool sees_all = reads_every_row(context, "sys_user") && reads_every_row(context, "sys_member");
  const auth::Principal& principal = context.caller.principal();
  const std::string source = fmt::format("{} AND ($2 OR m.user_id = $3)", kMembers);
  const std::vector<Rows> found =
      view.query({{fmt::format("SELECT {} FROM {} ORDER BY m.created_at, m.id LIMIT $4 OFFSET $5", kColumns, source),
                   {principal.organization, sees_all, principal.user_id, slice.limit, slice.offset}},
                  {"SELECT count(*) FROM " + source, {principal.organization, sees_all, principal.user_id}}});
  json::Array members;
  for (const Row row : found[0]) members.emplace_back(read_member(view, row));
  return {{"members", members}, {"total", found[1][0].integer(0)}};
}

json::Object set_member_role(View& view, const std::string& member_id, const std::string& role) {
  require_right_to_role(member_manager(view), role);
  TargetMember target = lock_target(view, member_id, std::nullopt);
  if (target.is_last_owner && role != "owner") throw last_owner();
  // An invitation that is still open would undo this.
  view.begin().commit(
      {{"UPDATE sys_member SET role = $2, updated_at = $3 WHERE id = $1", {target.id, role, view.now()}},
       {"DELETE FROM lockstep_invitation WHERE email IN (SELECT email FROM sys_user WHERE id = $1)",
        {target.user_id}}});
  target.shown.set("role", role);
  return target.shown;
}

json::Object remove_member(View& view, const std::string& id_or_email) {
  const TargetMember target = lock_target(view, id_or_email, normal_email(id_or_email));
  if (target.is_last_owner) throw last_owner();
  if (target.is_platform_admin && target.user_id == view.caller().user_id())
    throw Error(errors::kForbidden, "A platform admin can be removed only by another.");
  sql::Statements statements = end_access(view, target.user_id);
  // Otherwise whoever may invite could give these back.
  for (const char* table : {"sys_user_permission_set", "sys_user_position"})
    statements.push_back({fmt::format("DELETE FROM {} WHERE user_id = $1", table), {target.user_id}});
  statements.push_back({"DELETE FROM sys_record_share WHERE recipient_id = $1", {target.user_id}});
  statements.push_back({"DELETE FROM sys_member WHERE id = $1", {target.id}});
  view.begin().commit(statements);
  return {{"member", target.shown}};
}

sql::Statement select_own_membership(const View& view) {
  const auth::Principal& principal = view.caller().principal();
  return {fmt::format("SELECT {} FROM {} AND m.user_id = $2", kColumns, kMembers),
          {principal.organization, principal.user_id}};
}

json::Object read_member(const View& view, const Row& row) {
  const auto cell = [&](std::size_t column, std::string_view object, std::string_view field) {
    return view.caller().rights(object, field).readable ? json::Value(row[column]) : json::Value();
  };
  const json::Value user_id = cell(2, "sys_member", "user_id");
  return {{"id", row[0]},
          {"organizationId", row[1]},
          {"userId", user_id},
          {"role", cell(3, "sys_member", "role")},
          {"createdAt", cell(4, "sys_member", "created_at")},
          {"user", json::Object{{"id", user_id},
                                {"name", cell(5, "sys_user", "name")},
                                {"email", cell(6, "sys_user", "email")},
                                {"image", cell(7, "sys_user", "image")}}}};
}

}  // namespace lockstep::engine
