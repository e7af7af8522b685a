#include "api/refusal.h"
#include "engine/messaging/inbox.h"
#include "rest/routes/field_errors.h"

namespace lockstep::rest {
namespace {

constexpr std::int64_t kMostNotificationsListed = 200;

http::Response list_notifications(Exchange& x) {
  x.allow_only("type read limit");
  engine::inbox_table::InboxQuery query{.topic = x.text("type")};
  if (const std::string read = word_parameter(x, "read", "true false"); !read.empty()) query.is_read = read == "true";
  query.limit = limit_parameter(x, query.limit, kMostNotificationsListed);
  return wrapped(x.run([&](engine::View& view) { return engine::list_notifications(view, query); }));
}

http::Response mark_read(Exchange& x) {
  x.allow_only("");
  const json::Value body = body_with(x, "ids");
  const std::vector<std::string> ids = json::strings_in(body["ids"]);
  if (!body["ids"].is_array() || ids.size() != body["ids"].array().size() || !json::is_storable(body))
    throw api::validation_failed("ids", "'ids' must be a list of the ids of notifications.");
  return wrapped(x.run([&](engine::View& view) { return engine::mark_notifications_read(view, ids); }));
}

http::Response mark_all_read(Exchange& x) {
  x.allow_only("");
  return wrapped(x.run([](engine::View& view) { return engine::mark_notifications_read(view, std::nullopt); }));
}

}  // namespace

void add_notification_routes(Routes& routes) {
  routes.push_back({"GET", "/api/v1/notifications", Envelope::wrapped, Access::session, list_notifications});
  routes.push_back({"POST", "/api/v1/notifications/read", Envelope::wrapped, Access::session, mark_read});
  routes.push_back({"POST", "/api/v1/notifications/read/all", Envelope::wrapped, Access::session, mark_all_read});
}

}  // namespace lockstep::rest
