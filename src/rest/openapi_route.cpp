#include "rest/route.h"

namespace lockstep::rest {

void add_openapi_route(Routes& routes) {
  routes.push_back({"*", "/api/v1/openapi.json", Envelope::wrapped, Access::session,
                    [](Exchange&) -> http::Response { throw NotBuilt("OpenAPI"); }});
}

}  // namespace lockstep::rest
