#include <set>

#include <fmt/core.h>

#include "api/writes.h"
#include "model/platform/item_type.h"
#include "rest/openapi/openapi_parts.h"
#include "rest/openapi/value_schema.h"

namespace lockstep::rest::openapi {
namespace {

using engine::ObjectSurface;

constexpr std::string_view kPage = R"({"type": "object", "required": ["object", "records", "hasMore"], "properties": {
  "object": {"const": "@"}, "records": {"type": "array", "items": <@.read>}, "total": {"type": "integer"},
  "hasMore": {"type": "boolean"}}})";

constexpr std::string_view kRead = R"({"type": "object", "required": ["object", "id", "record"], "properties": {
  "object": {"const": "@"}, "id": {"type": "string"}, "record": <@.read>}})";

constexpr std::string_view kWritten = R"({"type": "object", "required": ["object", "id", "record"], "properties": {
  "object": {"const": "@"}, "id": {"type": "string"}, "record": <@>, "droppedFields": <DroppedFields>}})";

constexpr std::string_view kDeleted = R"({"type": "object", "required": ["object", "id", "success"], "properties": {
  "object": {"const": "@"}, "id": {"type": "string"}, "success": {"const": true}}})";

constexpr std::string_view kOverrides =
    R"({"type": "object", "additionalProperties": false, "properties": {"overrides": <@.update>}})";

constexpr std::string_view kCreated = R"({"type": "object", "required": ["object", "records", "count"], "properties": {
  "object": {"const": "@"}, "records": {"type": "array", "items": <@>}, "count": {"type": "integer"},
  "droppedFields": <DroppedFields>}})";

constexpr std::string_view kUpdates = R"({"type": "object", "required": ["records"], "additionalProperties": false,
  "properties": {"options": <BulkOptions>, "records": {"type": "array", "maxItems": 200, "items": {
    "type": "object", "required": ["id", "data"], "additionalProperties": false,
    "properties": {"id": {"type": "string"}, "data": <@.update>}}}}})";

constexpr std::string_view kIds = R"({"type": "object", "required": ["ids"], "additionalProperties": false,
  "properties": {"options": <BulkOptions>, "ids": {"type": "array", "maxItems": 200, "items": {"type": "string"}}}})";

constexpr std::string_view kNewShare = R"({"type": "object", "required": ["recipientId"], "additionalProperties": false,
  "properties": {"recipientType": {"const": "user"}, "recipientId": {"type": "string"},
    "accessLevel": {"type": "string", "enum": ["read", "edit"]}, "reason": {"type": "string"}}})";

constexpr std::string_view kShares =
    R"({"type": "object", "required": ["data"], "properties": {"data": {"type": "array", "items": <Share>}}})";

constexpr std::string_view kBatch = R"({"type": "object", "required": ["operations"], "additionalProperties": false,
  "properties": {"operations": {"type": "array", "maxItems": 200, "items": {
    "type": "object", "required": ["object"], "additionalProperties": false, "properties": {
      "object": <BatchObject>, "action": {"type": "string", "enum": ["create", "update", "delete"]},
      "id": {"type": "string"}, "data": {"type": "object", "additionalProperties": true,
        "description": "A value {\"$ref\": N} stands for the id from operation N, which must come earlier."}}}}}})";

constexpr std::string_view kBatchResults = R"({"type": "object", "required": ["results"], "properties": {
  "results": {"type": "array", "items": {"anyOf": [{"type": "object", "additionalProperties": true}, {"const": true}]}},
  "droppedFields": <DroppedFields>}})";

constexpr std::string_view kReturned = R"({"type": "object", "required": ["success"], "properties": {
  "success": {"const": true}, "data": {"description": "What the action returned, if anything."}}})";

// The body of …/batch, with the operations that the caller has.
json::Object object_batch(const ObjectSurface& offer) {
  json::Array operations;
  json::Array data;
  const auto add = [&](const std::string& operation) {
    operations.emplace_back(operation);
    data.emplace_back(Document::reference(offer.object->name + "." + operation));
  };
  if (offer.creates) add("create");
  if (offer.updates) add("update");
  if (offer.creates && offer.updates) operations.emplace_back("upsert");
  if (offer.removes) operations.emplace_back("delete");
  json::Object item{{"id", json::Object{{"type", "string"}}}};
  if (!data.empty()) item.set("data", json::Object{{"anyOf", data}});
  json::Object records = list_of(closed_object(std::move(item)));
  records.set("maxItems", api::kMaxWrites);
  return closed_object({{"operation", json::Object{{"type", "string"}, {"enum", operations}}},
                        {"records", records},
                        {"options", Document::reference("BulkOptions")}},
                       "operation records");
}

void add_routes(Document& document, const plan::Context& context, const ObjectSurface& offer) {
  const model::ObjectSchema& object = *offer.object;
  const auto add = [&](bool is_offered, const OpenApiOperation& operation) {
    if (is_offered) document.add(object.name, operation, object.name);
  };
  const std::string selection = expandable_fields(context, object).empty() ? "select" : "select expand";
  const std::string listing = selection + " filter sort top skip count search searchFields";
  add(offer.lists, {"get", "/data/@", "@.list", "List records. `?field=value` filters too.", listing, "", 200, kPage});
  add(offer.lists, {"post", "/data/@/query", "@.query", "Query records, or groups.", "", "<@.query>", 200, kPage});
  add(offer.gets, {"get", "/data/@/{id}", "@.get", "Get a record.", selection, "", 200, kRead, "404"});
  add(offer.creates, {"post", "/data/@", "@.create", "Create a record.", "", "<@.create>", 201, kWritten, "409"});
  add(offer.updates, {"patch", "/data/@/{id}", "@.update", "Change the named fields. Null clears one.", "If-Match",
                      "<@.update>", 200, kWritten, "404 409"});
  add(offer.removes,
      {"delete", "/data/@/{id}", "@.delete", "Delete a record.", "If-Match", "", 200, kDeleted, "404 409"});
  add(offer.clones,
      {"post", "/data/@/{id}/clone", "@.clone", "Copy a record.", "", kOverrides, 201, kWritten, "404 409"});

  if (offer.in_bulk) document.add_schema(object.name + ".batch", object_batch(offer));
  add(offer.in_bulk && offer.creates,
      {"post", "/data/@/createMany", "@.createMany", "Create records: all or none.", "",
       R"({"type": "array", "maxItems": 200, "items": <@.create>})", 201, kCreated, "409"});
  add(offer.in_bulk && offer.updates, {"post", "/data/@/updateMany", "@.updateMany",
                                       "Change records, with a result for each.", "", kUpdates, 200, "<@.report>"});
  add(offer.in_bulk && offer.removes, {"post", "/data/@/deleteMany", "@.deleteMany",
                                       "Delete records, with a result for each.", "", kIds, 200, "<@.report>"});
  add(offer.in_bulk, {"post", "/data/@/batch", "@.batch", "Write records in one way, with a result for each.", "",
                      "<@.batch>", 200, "<@.report>"});

  add(offer.creates || offer.updates, {"post", "/data/@/import", "@.import", "Import rows, with a result for each.", "",
                                       "<ImportRequest>", 200, "<ImportReport>", "413"});
  add(offer.exports, {"get", "/data/@/export", "@.export", "Export records as a file.",
                      "format fields filter orderby limit search searchFields header"});

  if (!offer.updates || object.system || object.sharing == model::Sharing::controlled_by_parent) return;
  add(true, {"get", "/data/@/{id}/shares", "@.listShares", "List a record's shares.", "", "", 200, kShares, "404"});
  add(true, {"post", "/data/@/{id}/shares", "@.share", "Share a record.", "", kNewShare, 201, "<Share>", "404"});
  add(true, {"delete", "/data/@/{id}/shares/{shareId}", "@.unshare", "Withdraw a share.", "", "", 204, "", "404"});
}

json::Object action_request(const engine::ActionSurface& offer) {
  json::Object params;
  std::set<std::string_view> required;
  for (const model::ActionParam& param : offer.params) {
    json::Object schema = param_schema(param);
    if (!param.label.empty()) schema.set("title", param.label);
    params.set(param.name, std::move(schema));
    if (param.required == true) required.insert(param.name);
  }
  json::Object schema = closed_object(std::move(params));
  if (!offer.action->params) schema.set("additionalProperties", true);
  if (!required.empty()) schema.set("required", json::array_of(required));
  std::vector<std::string_view> needed;
  if (offer.action->patch) needed.emplace_back("recordId");
  if (!required.empty()) needed.emplace_back("params");
  return closed_object({{"recordId", json::Object{{"type", "string"}}}, {"params", schema}}, base::join(needed, " "));
}

}  // namespace

void add_objects(Document& document, const plan::Context& context) {
  add_shared_schemas(document);
  json::Array batched;
  for (const ObjectSurface& offer : engine::object_surfaces(context)) {
    document.add_tag(offer.object->name, offer.object->label);
    add_object_schemas(document, context, offer);
    add_routes(document, context, offer);
    if (offer.in_bulk) batched.emplace_back(offer.object->name);
  }
  if (batched.empty()) return;
  document.add_tag("Batch", "Writes across objects");
  document.add_schema("BatchObject", json::Object{{"type", "string"}, {"enum", batched}});
  document.add("Batch", {"post", "/batch", "batch", "Write records of several objects in one transaction.", "", kBatch,
                         200, kBatchResults, "404 409"});
}

void add_actions(Document& document, const plan::Context& context) {
  bool has_tag = false;
  for (const engine::ActionSurface& offer : engine::known_actions(context)) {
    // Only a row that was edited by hand has a name of another form, which could not name a schema.
    if (!engine::may_run(context, offer) || !model::is_snake_case(offer.action->name)) continue;
    if (!std::exchange(has_tag, true)) document.add_tag("Actions", "What the app's authors have defined");
    const std::string id = fmt::format("{}.action.{}", offer.object, offer.action->name);
    const std::string path = fmt::format("/actions/{}/{}", offer.object, offer.action->name);
    document.add_schema(id, action_request(offer));
    document.add("Actions",
                 {"post", path, "@", offer.action->label, "", "<@>", 200, kReturned, "404 409", Envelope::wrapped}, id);
  }
}

}  // namespace lockstep::rest::openapi
