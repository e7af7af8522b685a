#include "api/refusal.h"
#include "json/write.h"
#include "rest/route.h"

namespace lockstep::rest {
namespace {

// `{"object":…`, for the caller to go on with.
http::Response begin_reply(std::string_view object, std::size_t more_bytes) {
  http::Response response;
  response.body.reserve(more_bytes + 256);
  json::write_string(response.body.append(R"({"object":)"), object);
  return response;
}

http::Response record_reply(std::string_view object, const engine::Written& written, int status) {
  http::Response response = begin_reply(object, written.record.size());
  response.status = status;
  json::write_string(response.body.append(R"(,"id":)"), written.id);
  response.body.append(R"(,"record":)").append(written.record);
  if (!written.dropped.empty()) {
    const json::Object dropped{{"object", object}, {"fields", json::array_of(written.dropped)}, {"reason", "readonly"}};
    json::write(response.body.append(R"(,"droppedFields":)"), json::Array{dropped});
    response.headers.emplace_back("x-objectstack-dropped-fields",
                                  base::join(written.dropped, ";reason=readonly, ") + ";reason=readonly");
  }
  response.body += '}';
  return response;
}

http::Response page_reply(Exchange& x, const api::ListQuery& query) {
  const engine::Page page = x.engine.records.list(x.call, x.params[0], query);
  http::Response response = begin_reply(x.params[0], page.records.size());
  response.body.append(R"(,"records":)").append(page.records);
  if (page.total) response.body.append(R"(,"total":)").append(std::to_string(*page.total));
  response.body.append(page.has_more ? R"(,"hasMore":true})" : R"(,"hasMore":false})");
  return response;
}

// The body's `expectedVersion` outranks the query string's, and that outranks If-Match.
engine::RecordAt record_at(const Exchange& x, const json::Value& body) {
  x.allow_only("expectedVersion");
  std::optional<std::string> version = optional_text(body, "expectedVersion", errors::kValidationFailed);
  if (!version && !x.text("expectedVersion").empty()) version = x.text("expectedVersion");
  if (!version && !x.request.header("if-match").value_or("").empty()) version = *x.request.header("if-match");
  if (version) version = std::string(base::unquote(*version));
  if (version == "") throw api::validation_failed("expectedVersion", "The expected version is empty.");
  return {x.params[0], x.params[1], version == "*" ? std::nullopt : version};
}

http::Response get(Exchange& x) {
  std::string record = x.engine.records.get(x.call, x.params[0], x.params[1], api::parse_selection(x.query, x.limits));
  return record_reply(x.params[0], {x.params[1], std::move(record)}, 200);
}

http::Response list(Exchange& x) { return page_reply(x, api::parse_list_url(x.params[0], x.query, x.limits)); }

http::Response query(Exchange& x) {
  x.allow_only("");
  return page_reply(x, api::parse_list_body(x.params[0], x.request.body.empty() ? json::Object() : x.body(), x.limits));
}

http::Response create(Exchange& x) {
  x.allow_only("");
  return record_reply(x.params[0], x.engine.records.create(x.call, x.params[0], x.body()), 201);
}

http::Response update(Exchange& x) {
  json::Value body = x.body();
  if (!body.is_object()) throw api::validation_failed("body", "A record must be a JSON object.");
  const engine::RecordAt record = record_at(x, body);
  body.edit_object().erase("expectedVersion");
  return record_reply(x.params[0], x.engine.records.update(x.call, record, body.object()), 200);
}

http::Response remove(Exchange& x) {
  x.engine.records.remove(x.call, record_at(x, x.optional_body()));
  return reply(json::Object{{"object", x.params[0]}, {"id", x.params[1]}, {"success", true}});
}

}  // namespace

void add_data_routes(Routes& routes) {
  const auto add = [&](std::string_view method, std::string_view pattern, http::Response (*handle)(Exchange&)) {
    routes.push_back({method, pattern, Envelope::record, Access::session, handle});
  };
  add("GET", "/api/v1/data/:/:", get);
  add("GET", "/api/v1/data/:", list);
  add("POST", "/api/v1/data/:/query", query);
  add("POST", "/api/v1/data/:", create);
  add("PATCH", "/api/v1/data/:/:", update);
  add("DELETE", "/api/v1/data/:/:", remove);
}

}  // namespace lockstep::rest
