#include "engine/engine.h"
#include "engine/metadata/datasources.h"
#include "engine/metadata/item_writes.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

using engine::View;

// Who calls is judged before what they sent.
json::Value body_of(const Exchange& x, const View& view) {
  engine::require_datasource_admin(view);
  return x.optional_body();
}

// A save is committed before its datasource is tried, and outside the lock.
http::Response describe_datasource(Exchange& x, const std::string& name, int status) {
  return wrapped(x.run([&](View& view) { return engine::get_datasource(view, name); }), status);
}

http::Response list_datasources(Exchange& x) {
  return wrapped(x.run([](View& view) { return engine::list_datasources(view); }));
}

http::Response create_datasource(Exchange& x) {
  x.allow_only("locale");
  x.run([&](View& view) { engine::create_datasource(view, x.engine.item_writes, body_of(x, view)); });
  return describe_datasource(x, x.body()["name"].string(), 201);
}

http::Response read_datasource(Exchange& x) { return describe_datasource(x, x.params[0], 200); }

http::Response edit(Exchange& x) {
  x.allow_only("locale");
  x.run([&](View& view) { engine::edit_datasource(view, x.engine.item_writes, x.params[0], body_of(x, view)); });
  return read_datasource(x);
}

http::Response remove_datasource(Exchange& x) {
  x.allow_only("locale");
  x.run([&](View& view) { engine::delete_datasource(view, x.params[0]); });
  return {.status = 204};
}

}  // namespace

void add_datasource_routes(Routes& routes) {
  routes.push_back({"GET", "/api/v1/datasources", Envelope::wrapped, Access::session, list_datasources});
  routes.push_back({"POST", "/api/v1/datasources", Envelope::wrapped, Access::session, create_datasource});
  routes.push_back({"GET", "/api/v1/datasources/:", Envelope::wrapped, Access::session, read_datasource});
  routes.push_back({"PATCH", "/api/v1/datasources/:", Envelope::wrapped, Access::session, edit});
  routes.push_back({"DELETE", "/api/v1/datasources/:", Envelope::wrapped, Access::session, remove_datasource});
}

}  // namespace lockstep::rest
