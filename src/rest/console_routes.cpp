#include "rest/route.h"

namespace lockstep::rest {

void add_console_routes(Routes& routes) {
  routes.push_back({"*", "/_console/*", Envelope::wrapped, Access::session,
                    [](Exchange&) -> http::Response { throw NotBuilt("the console"); }});
}

}  // namespace lockstep::rest
