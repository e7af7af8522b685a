#include "rest/route.h"

namespace lockstep::rest {

void add_mcp_route(Routes& routes) {
  routes.push_back({"*", "/api/v1/mcp", Envelope::wrapped, Access::session,
                    [](Exchange&) -> http::Response { throw NotBuilt("MCP"); }});
}

}  // namespace lockstep::rest
