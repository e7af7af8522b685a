#include "rest/route.h"

namespace lockstep::rest {

void add_unbuilt_routes(Routes& routes) {
  const auto add = [&](Envelope envelope, const char* what, std::string_view method, std::string_view patterns) {
    for (const std::string_view pattern : base::split(patterns, ' ')) {
      routes.push_back(
          {method, pattern, envelope, Access::session, [what](Exchange&) -> http::Response { throw NotBuilt(what); }});
    }
  };
  add(Envelope::record, "record shares", "*", "/api/v1/data/:/:/shares/*");
  add(Envelope::flat, "state machines", "GET", "/api/v1/meta/:/:/state/:");
  add(Envelope::auth, "managing sessions and profiles", "*",
      "/api/v1/auth/list-sessions /api/v1/auth/revoke-session /api/v1/auth/revoke-sessions "
      "/api/v1/auth/revoke-other-sessions "
      "/api/v1/auth/update-user /api/v1/auth/me/localization");
  add(Envelope::auth, "managing members", "*",
      "/api/v1/auth/organization/create /api/v1/auth/organization/get-active-member "
      "/api/v1/auth/organization/get-full-organization "
      "/api/v1/auth/organization/list-members /api/v1/auth/organization/invite-member "
      "/api/v1/auth/organization/accept-invitation "
      "/api/v1/auth/organization/update-member-role /api/v1/auth/organization/remove-member");
  add(Envelope::wrapped, "this admin route", "*",
      "/api/v1/auth/admin/ban-user /api/v1/auth/admin/unban-user /api/v1/auth/admin/set-user-password "
      "/api/v1/auth/admin/list-users "
      "/api/v1/auth/admin/list-user-sessions /api/v1/auth/admin/revoke-user-sessions");
  add(Envelope::wrapped, "API keys", "*", "/api/v1/keys/*");
  add(Envelope::wrapped, "settings", "*", "/api/settings/*");
  add(Envelope::wrapped, "explaining access", "*", "/api/v1/security/*");
  add(Envelope::wrapped, "actions", "*", "/api/v1/actions/*");
  add(Envelope::wrapped, "connecting datasources", "*", "/api/v1/datasources/*");
  add(Envelope::wrapped, "automation", "*", "/api/v1/automation/*");
  add(Envelope::wrapped, "analytics and reports", "*", "/api/v1/analytics/* /api/v1/reports/*");
  add(Envelope::wrapped, "global search", "*", "/api/v1/search");
  add(Envelope::wrapped, "MCP and OpenAPI", "*", "/api/v1/mcp /api/v1/openapi.json");
  add(Envelope::wrapped, "the operator's pages", "*", "/api/v1/cluster /metrics /_ops/*");
}

}  // namespace lockstep::rest
