#include "engine/engine.h"
#include "engine/flows/automation.h"
#include "engine/records/actions.h"
#include "engine/records/runner.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

http::Response invoke(Exchange& x) {
  x.allow_only("");
  const json::Value body = x.optional_body();
  if (!body["params"].is_null() && !body["params"].is_object())
    throw Error(errors::kValidationError, "'params' must be an object.");
  const std::string record_id =
      x.params.size() > 2 ? x.params[2] : optional_text(body, "recordId", errors::kValidationError).value_or("");
  const engine::ActionCall call{x.params[0], x.params[1], record_id, body["params"].object()};
  engine::ActionOutcome outcome = x.engine.runner.run(
      x.call, call.object,
      [&](engine::UnitOfWork& unit, const plan::Context& context) { return engine::run_action(unit, context, call); });
  if (outcome.flow) return wrapped(x.engine.automation.calls.start_action(x.call, std::move(*outcome.flow)));
  return outcome.value ? wrapped(std::move(*outcome.value)) : reply(json::Object{{"success", true}});
}

http::Response activate(Exchange& x) {
  x.allow_only("");
  const json::Value body = x.optional_body();
  if (!body["enabled"].is_bool() || body.object().size() > 1)
    throw Error(errors::kValidationError, R"(The body must be {"enabled": true or false}.)");
  x.run([&](engine::View& view) { engine::switch_action(view, x.params[0], x.params[1], body["enabled"].is_true()); });
  return wrapped(json::Object{{"name", x.params[1]}, {"objectName", x.params[0]}, {"enabled", body["enabled"]}});
}

http::Response states(Exchange& x) {
  x.allow_only("from");
  const json::Value next =
      x.run([&](engine::View& view) { return engine::next_states(view, x.params[0], x.params[1], x.text("from")); });
  return reply(json::Object{
      {"object", x.params[0]}, {"field", x.params[1]}, {"from", json::text_or_null(x.text("from"))}, {"next", next}});
}

}  // namespace

void add_logic_routes(Routes& routes) {
  routes.push_back({"POST", "/api/v1/actions/_activation/:/:", Envelope::wrapped, Access::session, activate});
  routes.push_back({"POST", "/api/v1/actions/:/:", Envelope::wrapped, Access::session, invoke});
  routes.push_back({"POST", "/api/v1/actions/:/:/:", Envelope::wrapped, Access::session, invoke});
  routes.push_back({"GET", "/api/v1/meta/object/:/state/:", Envelope::flat, Access::session, states});
}

}  // namespace lockstep::rest
