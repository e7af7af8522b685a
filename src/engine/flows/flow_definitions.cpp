#include "engine/flows/flow_definitions.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "engine/flows/flow_lookup.h"
#include "engine/metadata/activation_table.h"
#include "engine/records/record_errors.h"
#include "model/automation/flow_spelling.h"
#include "model/objects/placement.h"

namespace lockstep::engine {
namespace {

void require_flow_author(const View& view) { caller_with(view, "manage_metadata", errors::kPermissionDenied); }

// These routes word a refused definition as they do a malformed body.
template <typename Save>
void with_fields_for_issues(const Save& save) {
  try {
    save();
  } catch (const api::Refusal& refusal) {
    if (refusal.code() != errors::kInvalidMetadata) throw;
    json::Array fields;
    for (const json::Value& issue : refusal.details()["issues"].array()) {
      fields.emplace_back(json::Object{{"field", issue["path"]},
                                       {"code", issue[issue["rule"].is_null() ? "code" : "rule"]},
                                       {"message", issue["message"]}});
    }
    throw api::Refusal(errors::kValidationFailed, refusal.what(), {{"fields", fields}});
  }
}

void require_flow_name(const std::string& name) {
  if (!model::is_snake_case(name) || !model::is_item_name(name))
    throw api::validation_failed("name", "A flow needs a name of lower-case letters, digits and underscores.");
}

// The packaged flows that are on and call this one.
std::vector<std::string> packaged_callers(const catalog::Catalog& catalog, const std::string& name) {
  std::vector<std::string> callers;
  for (const catalog::LiveItem* item : catalog.items("flow")) {
    if (item->packaged() == nullptr || item->name == name || !catalog.is_enabled(*item)) continue;
    const auto calls = [&](const auto& entry) { return entry.second.config["flowName"] == name; };
    if (std::ranges::any_of(item->flow->nodes, calls)) callers.push_back(item->name);
  }
  return callers;
}

bool has_its_object(const catalog::Catalog& catalog, const model::FlowTrigger& trigger) {
  const model::ObjectSchema* object = catalog.object(trigger.object);
  if (object == nullptr) return trigger.object.empty();
  return trigger.kind != model::TriggerKind::record_change || model::datasource_of(*object).empty();
}

}  // namespace

json::Object list_flows(const View& view) {
  admitted_caller(view);
  json::Array names;
  for (const catalog::LiveItem* item : view.catalog().items("flow")) {
    if (view.catalog().in_force(item) != nullptr) names.emplace_back(item->name);
  }
  return {{"flows", names}, {"total", names.size()}, {"hasMore", false}};
}

json::Value get_flow(const View& view, std::string_view name) {
  const auth::Caller& caller = admitted_caller(view);
  json::Value definition = model::in_full_spelling(require_flow_item(view.catalog(), name).effective()->body());
  if (!caller.has("manage_metadata")) model::hide_flow_secrets(definition);
  return definition;
}

json::Object describe_flows(const View& view, bool runs_flows) {
  admitted_caller(view);
  const catalog::Catalog& catalog = view.catalog();
  json::Array flows;
  for (const catalog::LiveItem* item : catalog.items("flow")) {
    if (catalog.in_force(item) == nullptr) continue;
    const bool is_enabled = catalog.is_enabled(*item);
    json::Object entry{{"name", item->name},
                       {"enabled", is_enabled},
                       {"bound", false},
                       {"status", item->flow ? item->flow->definition["status"] : "invalid"}};
    if (item->flow && item->flow->trigger.kind != model::TriggerKind::manual) {
      const model::FlowTrigger& trigger = item->flow->trigger;
      entry.set("bound", is_enabled && runs_flows && has_its_object(catalog, trigger));
      entry.set("triggerType", name_of(trigger.kind));
      if (!trigger.object.empty()) entry.set("object", trigger.object);
    }
    flows.emplace_back(std::move(entry));
  }
  return {{"flows", flows}, {"total", flows.size()}};
}

json::Object toggle_flow(View& view, const std::string& name, bool is_enabled) {
  require_flow_author(view);
  const catalog::LiveItem& item = require_flow_item(view.catalog(), name);
  if (const std::vector<std::string> callers = packaged_callers(view.catalog(), name);
      !is_enabled && !callers.empty()) {
    throw Error(errors::kDeleteRestricted, fmt::format("The flow '{}' is called by '{}'. Switch those off first.", name,
                                                       base::join(callers, "', '")));
  }
  std::string package(item.package_of(*item.effective()));
  if (package.empty()) package = item.effective()->body()["_packageId"].string();
  view.begin(store::Lock::exclusive).commit({activation_table::put("flow", name, package, is_enabled)});
  return {{"name", name}, {"enabled", is_enabled}};
}

json::Value save_flow(replica::Fence& fence, ItemWrites& items, Call& call, std::string name, json::Value definition) {
  fence.run(call, [](View& view) { require_flow_author(view); });
  if (!definition.is_object()) throw api::validation_failed("definition", "A flow must be a JSON object.");
  if (name.empty()) name = definition["name"].string();
  require_flow_name(name);
  if (definition["name"].is_null()) definition.edit_object().set("name", name);
  for (const char* mark : {"_diagnostics", "_provenance", "_draft"}) definition.edit_object().erase(mark);
  definition = model::in_full_spelling(std::move(definition));
  with_fields_for_issues([&] { items.save(call, {"flow", name}, definition, {.is_as_authored = true}); });
  return definition;
}

json::Object delete_flow(replica::Fence& fence, ItemWrites& items, Call& call, const std::string& name) {
  fence.run(call, [](View& view) { require_flow_author(view); });
  if (model::is_item_name(name)) items.remove(call, {"flow", name}, {});
  return {{"name", name}, {"deleted", true}};
}

json::Object clone_flow(View& view, const ItemWrites& items, const std::string& name, const std::string& new_name,
                        const std::string& label) {
  require_flow_author(view);
  const json::Value original = get_flow(view, name);
  require_flow_name(new_name);
  if (view.catalog().item("flow", new_name) != nullptr)
    throw Error(errors::kResourceConflict, fmt::format("There is a flow '{}' already.", new_name));
  json::Object copy;
  for (const auto& [key, value] : original.object()) {
    if (!key.starts_with('_') && key != "protection") copy.set(key, value);
  }
  copy.set("name", new_name);
  copy.set("label", label);
  copy.set("status", "draft");
  with_fields_for_issues([&] {
    MetadataChange change(view, "api");
    items.define(view, change, writable_ref(view, {"flow", new_name}), copy);
    change.commit();
  });
  return {{"flow", copy},
          {"notice", "A draft runs like an active flow, so the copy's trigger is armed beside the original's."}};
}

}  // namespace lockstep::engine
