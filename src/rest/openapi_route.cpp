#include "json/parse.h"
#include "rest/account_routes.h"
#include "rest/openapi_page.h"
#include "rest/openapi_parts.h"

namespace lockstep::rest {
namespace {

std::string describe_api(engine::View& view) {
  openapi::Document document;
  openapi::add_accounts(document);
  if (!view.has_caller()) return document.text("You are not signed in. Sign in to see objects and actions.");
  const plan::Context context = engine::context_of(view);
  openapi::add_objects(document, context);
  openapi::add_actions(document, context);
  return document.text("The objects, fields and actions that you may use, as they are defined now.");
}

http::Response document(Exchange& x) { return uncached({.body = x.run_for_anyone(&describe_api)}); }

http::Response page(Exchange& x) {
  return uncached(
      {200,
       openapi::render_page(json::parse(x.run_for_anyone(&describe_api))),
       "text/html; charset=utf-8",
       {{"Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"}}});
}

}  // namespace

void add_openapi_route(Routes& routes) {
  routes.push_back({"GET", "/api/v1/openapi.json", Envelope::wrapped, Access::anyone, document});
  routes.push_back({"GET", "/api/v1/docs", Envelope::wrapped, Access::anyone, page});
}

}  // namespace lockstep::rest
