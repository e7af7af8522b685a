#include <fmt/core.h>

#include "api/query.h"
#include "api/refusal.h"
#include "api/writes.h"
#include "engine/engine.h"
#include "engine/records/record_reads.h"
#include "engine/records/record_writes.h"
#include "json/write.h"
#include "rest/route.h"
#include "rest/routes/data_replies.h"

namespace lockstep::rest {
namespace {

// `source` is the id of the record that this one is a clone of, if it is one.
http::Response record_reply(std::string_view object, const engine::Written& written, int status,
                            std::string_view source = "") {
  http::Response response = begin_reply(object, written.record.size());
  response.status = status;
  json::write_string(response.body.append(R"(,"id":)"), written.id);
  if (!source.empty()) json::write_string(response.body.append(R"(,"sourceId":)"), source);
  response.body.append(R"(,"record":)").append(written.record);
  if (!written.dropped.empty()) {
    json::write(response.body.append(R"(,"droppedFields":)"), dropped_entries(object, written.dropped));
    std::vector<std::string> listed;
    for (const auto& [field, reason] : written.dropped) listed.push_back(fmt::format("{};reason={}", field, reason));
    response.headers.emplace_back("x-objectstack-dropped-fields", base::join(listed, ", "));
  }
  response.body += '}';
  return response;
}

http::Response page_reply(Exchange& x, const api::ListQuery& query) {
  engine::Page page = x.engine.record_reads.list(x.call, x.params[0], query);
  http::Response response = begin_reply(x.params[0]);
  response.body.append(R"(,"records":)");
  const std::string total = page.total ? fmt::format(R"(,"total":{})", *page.total) : "";
  finish_reply(response, std::move(page.records), fmt::format(R"({},"hasMore":{}}})", total, page.has_more));
  return response;
}

// The body's `expectedVersion` outranks the query string's, and that outranks If-Match.
std::optional<std::string> version_in(const Exchange& x, const json::Value& body) {
  x.allow_only("expectedVersion");
  std::optional<std::string> version = optional_text(body, "expectedVersion", errors::kValidationFailed);
  if (!version && !x.text("expectedVersion").empty()) version = x.text("expectedVersion");
  if (!version && !x.request.header("if-match").value_or("").empty()) version = *x.request.header("if-match");
  if (version) version = std::string(base::unquote(*version));
  if (version == "") throw api::validation_failed("expectedVersion", "The expected version is empty.");
  return version == "*" ? std::nullopt : version;
}

json::Value record_in(const Exchange& x) {
  json::Value body = x.body();
  if (!body.is_object()) throw api::validation_failed("body", "A record must be a JSON object.");
  return body;
}

http::Response get_record(Exchange& x) {
  std::string record =
      x.engine.record_reads.get(x.call, x.params[0], x.params[1], api::parse_selection(x.query, x.limits));
  return record_reply(x.params[0], {x.params[1], std::move(record)}, 200);
}

http::Response list_records(Exchange& x) { return page_reply(x, api::parse_list_url(x.params[0], x.query, x.limits)); }

http::Response query_records(Exchange& x) {
  x.allow_only("");
  return page_reply(x, api::parse_list_body(x.params[0], x.request.body.empty() ? json::Object() : x.body(), x.limits));
}

http::Response create_record(Exchange& x) {
  x.allow_only("");
  return record_reply(x.params[0], x.engine.record_writes.write(x.call, {.object = x.params[0], .data = x.body()}),
                      201);
}

http::Response clone(Exchange& x) {
  x.allow_only("");
  const json::Value body = base::trim(x.request.body).empty() ? json::Object() : record_in(x);
  const json::Value* wrapped = body.object().size() == 1 ? body.object().find("overrides") : nullptr;
  const json::Value& overrides = wrapped != nullptr && (wrapped->is_object() || wrapped->is_null()) ? *wrapped : body;
  const engine::Written written = x.engine.record_writes.clone(x.call, x.params[0], x.params[1], overrides.object());
  return record_reply(x.params[0], written, 201, x.params[1]);
}

http::Response update_record(Exchange& x) {
  api::WriteRequest write{api::WriteAction::update, x.params[0], x.params[1], record_in(x)};
  write.version = version_in(x, write.data);
  write.data.edit_object().erase("expectedVersion");
  return record_reply(x.params[0], x.engine.record_writes.write(x.call, write), 200);
}

http::Response remove_record(Exchange& x) {
  x.engine.record_writes.write(
      x.call, {api::WriteAction::remove, x.params[0], x.params[1], {}, version_in(x, x.optional_body())});
  return reply(json::Object{{"object", x.params[0]}, {"id", x.params[1]}, {"success", true}});
}

}  // namespace

void add_data_routes(Routes& routes) {
  const auto add = [&](std::string_view method, std::string_view pattern, http::Response (*handle)(Exchange&)) {
    routes.push_back({method, pattern, Envelope::record, Access::session, handle});
  };
  add("GET", "/api/v1/data/:/:", get_record);
  add("GET", "/api/v1/data/:", list_records);
  add("POST", "/api/v1/data/:/query", query_records);
  add("POST", "/api/v1/data/:", create_record);
  add("POST", "/api/v1/data/:/:/clone", clone);
  add("PATCH", "/api/v1/data/:/:", update_record);
  add("DELETE", "/api/v1/data/:/:", remove_record);
}

}  // namespace lockstep::rest
