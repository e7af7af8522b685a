#include "rest/route.h"

namespace lockstep::rest {

void add_analytics_routes(Routes& routes) {
  routes.push_back({"*", "/api/v1/analytics/*", Envelope::wrapped, Access::session,
                    [](Exchange&) -> http::Response { throw NotBuilt("analytics and reports"); }});
  routes.push_back({"*", "/api/v1/reports/*", Envelope::wrapped, Access::session,
                    [](Exchange&) -> http::Response { throw NotBuilt("analytics and reports"); }});
}

}  // namespace lockstep::rest
