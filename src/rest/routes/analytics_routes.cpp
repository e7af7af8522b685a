#include "engine/engine.h"
#include "engine/records/runner.h"
#include "engine/reports/analytics.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

http::Response query_dataset(Exchange& x) {
  x.allow_only("locale");
  const api::DatasetQuery asked = api::parse_dataset_query(x.optional_body(), x.limits);
  return reply(engine::query_dataset(x.engine.runner, x.call, asked, x.languages(), x.limits));
}

}  // namespace

void add_analytics_routes(Routes& routes) {
  routes.push_back({"POST", "/api/v1/analytics/dataset/query", Envelope::wrapped, Access::session, query_dataset});
  routes.push_back({"*", "/api/v1/analytics/*", Envelope::wrapped, Access::session, [](Exchange&) -> http::Response {
                      throw NotBuilt("cubes, and all of /analytics but POST /analytics/dataset/query");
                    }});
  routes.push_back({"*", "/api/v1/reports/*", Envelope::wrapped, Access::session,
                    [](Exchange&) -> http::Response { throw NotBuilt("saved and scheduled reports under /reports"); }});
}

}  // namespace lockstep::rest
