#include "engine/engine.h"
#include "engine/metadata/commits.h"
#include "engine/metadata/item_writes.h"
#include "engine/metadata/packages.h"
#include "rest/route.h"

namespace lockstep::rest {

void add_package_routes(Routes& routes) {
  using engine::View;
  const auto add = [&](std::string_view method, std::string_view pattern,
                       json::Object (*use_case)(const Exchange&, View&), int status = 200) {
    const auto handle = [use_case, status, method](Exchange& x) {
      // A delete keeps the tables, so it may be asked to.
      if (method != "GET")
        x.allow_only(method == "DELETE" && x.flag("keepData") ? "locale force keepData" : "locale force");
      return wrapped(x.run([&](View& view) { return use_case(x, view); }), status);
    };
    routes.push_back({method, pattern, Envelope::wrapped, Access::session, handle});
  };
  // Who calls is judged before what they sent.
  static constexpr auto kBody = [](const Exchange& x, const View& view) {
    engine::require_package_writer(view);
    return x.optional_body();
  };

  add("GET", "/api/v1/packages", [](const Exchange& x, View& view) {
    engine::require_package_reader(view);
    return engine::list_packages(view, x.one_of("status", "installed disabled"), x.text("type"),
                                 x.text("enabled").empty() ? std::nullopt : std::optional(x.flag("enabled")));
  });
  add(
      "POST", "/api/v1/packages",
      [](const Exchange& x, View& view) { return engine::create_package(view, kBody(x, view)); }, 201);
  add("GET",
      "/api/v1/packages/:", [](const Exchange& x, View& view) { return engine::get_package(view, x.params[0]); });
  add("PATCH", "/api/v1/packages/:", [](const Exchange& x, View& view) {
    return engine::edit_package(view, x.params[0], kBody(x, view));
  });
  add("DELETE", "/api/v1/packages/:", [](const Exchange& x, View& view) {
    return engine::delete_package(view, x.params[0], static_cast<engine::Force>(x.flag("force")));
  });
  add("PATCH", "/api/v1/packages/:/enable", [](const Exchange& x, View& view) {
    return engine::switch_package(view, x.params[0], engine::PackageSwitch::enabled);
  });
  add("PATCH", "/api/v1/packages/:/disable", [](const Exchange& x, View& view) {
    return engine::switch_package(view, x.params[0], engine::PackageSwitch::disabled);
  });
  add("GET", "/api/v1/packages/:/export",
      [](const Exchange& x, View& view) { return engine::export_package(view, x.params[0]); });

  add("POST", "/api/v1/packages/:/publish-drafts", [](const Exchange& x, View& view) {
    return engine::publish_drafts(view, x.engine.item_writes, x.params[0],
                                  optional_text(kBody(x, view), "message", errors::kValidationError),
                                  static_cast<engine::Force>(x.flag("force")));
  });
  add("POST", "/api/v1/packages/:/discard-drafts",
      [](const Exchange& x, View& view) { return engine::discard_drafts(view, x.params[0]); });
  add("GET", "/api/v1/packages/:/commits",
      [](const Exchange& x, View& view) { return engine::list_commits(view, x.params[0]); });
  add("POST", "/api/v1/packages/:/commits/:/revert", [](const Exchange& x, View& view) {
    return engine::revert_commit(view, x.engine.item_writes, x.params[0], x.params[1],
                                 static_cast<engine::Force>(x.flag("force")));
  });
  add("POST", "/api/v1/packages/:/rollback", [](const Exchange& x, View& view) {
    return engine::roll_back_to_commit(view, x.engine.item_writes, x.params[0], kBody(x, view)["commitId"].string(),
                                       static_cast<engine::Force>(x.flag("force")));
  });
}

}  // namespace lockstep::rest
