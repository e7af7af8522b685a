#include "rest/route.h"

namespace lockstep::rest {

void add_unbuilt_routes(Routes& routes) {
  const auto add = [&](Envelope envelope, const char* what, std::string_view method, std::string_view patterns) {
    for (const std::string_view pattern : base::split(patterns, ' ')) {
      routes.push_back(
          {method, pattern, envelope, Access::session, [what](Exchange&) -> http::Response { throw NotBuilt(what); }});
    }
  };
  add(Envelope::wrapped, "connecting datasources", "*", "/api/v1/datasources/*");
  add(Envelope::wrapped, "automation", "*", "/api/v1/automation/*");
  add(Envelope::wrapped, "the operator's pages", "*", "/api/v1/cluster /metrics /_ops/*");
}

}  // namespace lockstep::rest
