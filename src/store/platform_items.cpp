#include "store/platform_items.h"

#include "base/text.h"
#include "json/parse.h"
#include "model/platform/system_objects.h"

namespace lockstep::store {
namespace {

// The system objects say what `member_default` grants on them. Its empty entries only fix the order in which released
// databases have those keys, and a new object needs none.
constexpr std::string_view kPlatformItems = R"({
  "permission": [
    {"name": "member_default", "label": "Member", "objects": {
      "sys_user": {}, "sys_session": {}, "sys_account": {}, "sys_organization": {}, "sys_member": {},
      "sys_user_preference": {}, "sys_api_key": {}, "sys_activity": {}, "sys_comment": {}}},
    {"name": "organization_admin_no_bypass", "label": "Organization Administrator",
     "objects": {"*": {"allowRead": true, "allowCreate": true, "allowEdit": true, "allowDelete": true}},
     "systemPermissions": ["manage_org_users", "setup.access", "setup.write"]},
    {"name": "admin_full_access", "label": "Platform Administrator",
     "objects": {"*": {"allowRead": true, "allowCreate": true, "allowEdit": true, "allowDelete": true,
                       "viewAllRecords": true, "modifyAllRecords": true}},
     "systemPermissions": ["manage_users", "manage_metadata", "manage_platform_settings", "manage_sharing",
                           "setup.access", "setup.write", "studio.access"]},
    {"name": "viewer_readonly", "label": "Viewer", "objects": {"*": {"allowRead": true}}}],
  "position": [
    {"name": "everyone", "label": "Everyone"}, {"name": "org_member", "label": "Organization Member"},
    {"name": "org_admin", "label": "Organization Admin"}, {"name": "org_owner", "label": "Organization Owner"},
    {"name": "platform_admin", "label": "Platform Admin"}]})";

}  // namespace

json::Value platform_items(int format) {
  json::Value items = json::parse(kPlatformItems);
  json::Value& member_default = items.edit_object().find("permission")->edit_array().front();
  for (const auto& [name, object] : model::system_objects()) {
    const std::optional<model::MemberRights>& members = object.members;
    if (!members || members->format > format) continue;
    json::Object rights;
    for (const std::string_view right : base::split(members->rights, ' ')) rights.set(right, true);
    member_default.edit_object().find("objects")->edit_object().set(name, std::move(rights));
  }
  return items;
}

}  // namespace lockstep::store
