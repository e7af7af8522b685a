#include "rest/route.h"

namespace lockstep::rest {

void add_search_route(Routes& routes) {
  routes.push_back({"*", "/api/v1/search", Envelope::wrapped, Access::session,
                    [](Exchange&) -> http::Response { throw NotBuilt("global search"); }});
}

}  // namespace lockstep::rest
