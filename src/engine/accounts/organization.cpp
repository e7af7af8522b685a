#include "engine/accounts/organization.h"

#include "engine/accounts/account_gate.h"
#include "engine/accounts/invitations.h"
#include "engine/accounts/members.h"

namespace lockstep::engine {
namespace {

sql::Statement select_organizations(const std::string& user_id) {
  return {
      "SELECT o.id, o.name, o.slug, o.logo, o.created_at FROM sys_organization AS o JOIN sys_member AS m ON "
      "m.organization_id = o.id WHERE m.user_id = $1 ORDER BY o.created_at, o.id",
      {user_id}};
}

json::Object read_organization(const store::Row& row) {
  return {{"id", row[0]},   {"name", row[1]},      {"slug", row[2]},
          {"logo", row[3]}, {"metadata", nullptr}, {"createdAt", row[4]}};
}

}  // namespace

json::Array list_organizations(View& view) {
  json::Array organizations;
  const store::Rows rows = view.look_up(select_organizations(view.caller().user_id()));
  for (const store::Row row : rows) organizations.emplace_back(read_organization(row));
  return organizations;
}

json::Value full_organization(View& view, const std::string& id, const Slice& members) {
  const std::string& wanted = id.empty() ? view.caller().principal().active_organization : id;
  if (wanted.empty()) return nullptr;
  require_own_organization(view, wanted);
  for (json::Value& organization : list_organizations(view)) {
    if (organization["id"].string() != wanted) continue;
    json::Object& full = organization.edit_object();
    full.set("members", list_members(view, members)["members"]);
    full.set("invitations", list_invitations(view));
    full.set("teams", json::Array());
    return std::move(organization);
  }
  return nullptr;
}

json::Value set_active_organization(View& view, const std::optional<std::string>& id) {
  const auth::Principal& principal = require_session(view).principal();
  require_own_organization(view, id);
  // It leaves updated_at alone, which says when the session's term began.
  const std::vector<store::Rows> results = view.begin().commit(
      {{"UPDATE sys_session SET active_organization_id = $2 WHERE id = $1", {principal.session_id, id}},
       select_organizations(principal.user_id)});
  for (const store::Row row : results[1]) {
    if (row[0] == id) return read_organization(row);
  }
  return nullptr;
}

}  // namespace lockstep::engine
