#include "engine/flows/record_nodes.h"

#include <fmt/core.h>

#include "engine/records/record_access.h"
#include "model/objects/placement.h"

namespace lockstep::engine {
namespace {

// A template that stands for the whole of it may have come to anything.
const json::Value& object_under(const NodeCall& call, std::string_view key) {
  const json::Value& value = call.config[key];
  if (!value.is_object() && !call.node.config[key].is_null())
    throw flow::NodeFailure(fmt::format("Its '{}' is not an object.", key), flow::NodeFailure::Cause::guard);
  return value;
}

flow::NodeResult get_records(RecordAccess& records, const NodeCall& call) {
  const json::Value& filter = object_under(call, "filter");
  const std::int64_t limit = call.config["limit"].integer().value_or(1);
  if (limit <= 1 && filter.object().empty()) throw flow::NodeFailure("Reading one record needs a filter.");
  json::Object query{{"limit", std::max<std::int64_t>(limit, 1)}};
  if (!filter.is_null()) query.set("where", filter);
  if (!call.config["fields"].array().empty()) query.set("fields", call.config["fields"]);

  json::Array found = records.find(query);
  flow::NodeResult result{.effects = {.selected = std::ssize(found)}};
  if (limit > 1) {
    result.value = std::move(found);
    result.outputs.set("records", result.value);
  } else {
    if (!found.empty()) result.value = std::move(found.front());
    result.outputs = {{"record", result.value}, {"id", result.value["id"]}};
  }
  return result;
}

flow::NodeResult create_record(RecordAccess& records, const NodeCall& call) {
  flow::NodeResult result{.value = records.insert(object_under(call, "fields").object()), .effects = {.acted = 1}};
  result.outputs.set("id", result.value["id"]);
  result.outputs.set("record", result.value);
  return result;
}

flow::NodeResult change_records(RecordAccess& records, const NodeCall& call, api::WriteAction action) {
  const json::Value& filter = object_under(call, "filter");
  const bool is_multi = call.config["multi"].is_true();
  json::Value id =
      filter["id"]["$eq"].is_string() && filter["id"].object().size() == 1 ? filter["id"]["$eq"] : filter["id"];
  if (!is_multi && !id.is_string()) throw flow::NodeFailure("Without `multi: true`, its filter must name one id.");
  if (!is_multi && filter.object().size() > 1) {
    const json::Object query{{"where", filter}, {"fields", json::Array{"id"}}};
    if (records.find(query, 1).empty()) throw flow::NodeFailure("No record matches its filter.");
  }
  json::Object values = object_under(call, "fields").object();
  values.erase("id");
  // A filter that was left out is no value that was lost: the author means every record.
  const json::Value all = json::Object{{"id", json::Object{{"$null", false}}}};
  const json::Value& where =
      call.node.config["filter"].object().empty() && !call.node.config["filter"].is_string() ? all : filter;
  json::Object options;
  if (is_multi) {
    options.set("where", where);
    options.set("multi", true);
  } else {
    options.set("where", json::Object{{"id", id}});
  }
  const json::Value changed = records.change(action, values, options);
  return {{{"result", changed}}, changed, {.acted = is_multi ? changed.integer().value_or(0) : 1}};
}

}  // namespace

RecordNodes::RecordNodes(NodeRegistry& registry) {
  using enum model::NodeKind;
  for (const model::NodeKind kind : {get_record, create_record, update_record, delete_record})
    registry.performers[kind] = this;
}

bool RecordNodes::writes_foreign(const catalog::Catalog& catalog, const NodeCall& call) const {
  const model::ObjectSchema* object = catalog.object(call.config["objectName"].string());
  return call.node.kind() != model::NodeKind::get_record && object != nullptr && !model::datasource_of(*object).empty();
}

flow::NodeResult RecordNodes::perform(UnitOfWork& unit, const plan::Context& context, const NodeCall& call) const {
  if (!context.caller.is_system() && !context.caller.has_user()) {
    throw flow::NodeFailure(
        "The flow runs as its user, and this run has none, or that user has been banned or removed. "
        "Give the flow runAs: system to do without one.",
        flow::NodeFailure::Cause::guard);
  }
  const std::string& object = call.config["objectName"].string();
  RecordAccess records(unit, context, object, {.origin = Origin::flow, .undoes_refusals = call.must_undo_refusals});
  flow::NodeResult result;
  if (call.node.kind() == model::NodeKind::get_record) {
    result = get_records(records, call);
  } else if (call.node.kind() == model::NodeKind::create_record) {
    result = create_record(records, call);
  } else {
    const bool updates = call.node.kind() == model::NodeKind::update_record;
    result = change_records(records, call, updates ? api::WriteAction::update : api::WriteAction::remove);
  }
  result.outputs.set("object", object);
  json::Array dropped;
  for (const auto& [field, reason] : records.dropped())
    dropped.emplace_back(json::Object{{"object", object}, {"fields", json::Array{field}}, {"reason", reason}});
  if (!dropped.empty()) result.outputs.set("droppedFields", std::move(dropped));
  return result;
}

}  // namespace lockstep::engine
