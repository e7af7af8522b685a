#include "engine/engine.h"
#include "engine/records/runner.h"
#include "engine/reports/global_search.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

http::Response search(Exchange& x) {
  x.allow_only("q objects limit perObject locale");
  engine::GlobalSearch asked{std::string(base::trim(x.text("q")))};
  const std::string objects = x.text("objects");
  for (const std::string_view name : base::split_list(objects)) asked.objects.emplace(name);
  asked.limit = std::clamp<std::int64_t>(x.count("limit").value_or(20), 1, 100);
  asked.per_object = std::clamp<std::int64_t>(x.count("perObject").value_or(5), 1, 25);
  asked.languages = x.languages();
  return reply(engine::search_all(x.engine.runner, x.call, asked));
}

}  // namespace

void add_search_route(Routes& routes) {
  routes.push_back({"GET", "/api/v1/search", Envelope::wrapped, Access::session, search});
}

}  // namespace lockstep::rest
