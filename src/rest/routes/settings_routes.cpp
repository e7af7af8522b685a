#include "engine/metadata/settings.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

using engine::View;

// {key: value}, or {values: {key: {value}}} as a read gives them.
json::Object values_in(const json::Value& body) {
  if (!body.is_object()) throw Error(errors::kInvalidRequest, "The body must be a JSON object.");
  if (body.object().size() != 1 || !body["values"].is_object()) return body.object();
  json::Object values;
  for (const auto& [key, entry] : body["values"].object()) {
    const json::Value* wrapped_value = entry.object().find("value");
    values.set(key, wrapped_value != nullptr ? *wrapped_value : entry);
  }
  return values;
}

http::Response list_settings(Exchange& x) {
  return wrapped(x.run([](View& view) { return engine::list_settings(view); }));
}

http::Response read_settings(Exchange& x) {
  return wrapped(x.run([&](View& view) { return engine::read_settings(view, x.params[0]); }));
}

http::Response save_settings(Exchange& x) {
  const json::Object values = values_in(x.body());
  return wrapped(x.run([&](View& view) { return engine::save_settings(view, x.params[0], values); }));
}

http::Response act(Exchange& x) {
  return wrapped(x.run([&](View& view) { return engine::run_settings_action(view, x.params[0], x.params[1]); }));
}

http::Response localization(Exchange& x) {
  return reply(x.run_for_anyone([&](View& view) { return engine::localization_of(view, x.languages()); }));
}

}  // namespace

void add_settings_routes(Routes& routes) {
  routes.push_back({"GET", "/api/settings", Envelope::wrapped, Access::session, list_settings});
  routes.push_back({"GET", "/api/settings/:", Envelope::wrapped, Access::session, read_settings});
  routes.push_back({"PUT", "/api/settings/:", Envelope::wrapped, Access::session, save_settings});
  routes.push_back({"POST", "/api/settings/:/:", Envelope::wrapped, Access::session, act});
  routes.push_back({"GET", "/api/v1/auth/me/localization", Envelope::auth, Access::anyone, localization});
}

}  // namespace lockstep::rest
