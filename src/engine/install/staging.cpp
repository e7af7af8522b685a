#include "engine/install/staging.h"

#include <fmt/core.h>

#include "base/error.h"
#include "engine/install/function_checks.h"
#include "engine/metadata/mistakes.h"
#include "engine/metadata/script_checks.h"
#include "engine/schema/backfill.h"
#include "engine/schema/placement_rules.h"
#include "json/write.h"
#include "model/objects/extension.h"
#include "model/objects/placement.h"
#include "model/platform/item_type.h"
#include "model/platform/system_objects.h"
#include "store/migrations.h"
#include "store/platform_items.h"

namespace lockstep::engine {
namespace {

// A null body takes the packaged layer away.
void put_packaged(Staged& staged, const std::string& type, const std::string& name, std::string_view package,
                  const json::Value* body) {
  const catalog::LiveItem* item = staged.catalog.item(type, name);
  std::vector<catalog::ItemLayer> layers = item != nullptr ? item->layers : std::vector<catalog::ItemLayer>();
  const bool is_hidden = item != nullptr && item->saved("") != nullptr;
  std::erase_if(layers, [](const catalog::ItemLayer& layer) { return layer.is_packaged; });
  if (body != nullptr)
    layers.push_back({.is_packaged = true, .package_id = std::string(package), .text = json::to_string(*body)});
  staged.catalog.put_item(catalog::make_item(type, name, std::move(layers)));
  if (type == "object" && !is_hidden) staged.objects.insert(name);
  if (type == "object_extension" && !name.starts_with("sys_")) staged.objects.emplace(model::extended_object(name));
}

std::vector<const catalog::LiveItem*> retired_items(const catalog::Catalog& catalog, const model::Artifact& artifact) {
  std::set<std::pair<std::string_view, std::string_view>> kept;
  for (const model::Artifact::Item& item : artifact.items) kept.emplace(item.type, item.name);
  std::vector<const catalog::LiveItem*> retired;
  for (const model::ItemType& type : model::item_types()) {
    for (const catalog::LiveItem* item : catalog.items(type.name)) {
      const catalog::ItemLayer* layer = item->packaged();
      if (layer != nullptr && layer->package_id == artifact.id && !kept.contains({item->type, item->name}))
        retired.push_back(item);
    }
  }
  return retired;
}

// A datasource that is missing here may be one that was saved in the database.
std::optional<model::Issue> fault_in_place(const model::ObjectSchema& object, const catalog::Catalog& catalog) {
  const json::Value body = datasource_body(catalog, model::datasource_of(object));
  model::Datasource definition;
  if (auto fault = body.is_null() ? std::nullopt : fault_in_placement(object, body, definition)) return fault;
  return fault_in_links(object, [&](std::string_view name) { return catalog.object(name); });
}

void check_objects(const catalog::Catalog& before, Staged& staged) {
  const auto find_before = [&](std::string_view name) { return before.object(name); };
  const auto find_after = [&](std::string_view name) { return staged.catalog.object(name); };
  for (const std::string& name : staged.objects) {
    const catalog::LiveItem* item = staged.catalog.item("object", name);
    if (item != nullptr && !item->fault.empty()) {
      staged.faults.push_back(fmt::format("the object '{}' is invalid with its extensions: {}", name, item->fault));
    }
    if (const auto fault =
            find_after(name) != nullptr ? fault_in_place(*find_after(name), staged.catalog) : std::nullopt) {
      staged.faults.push_back(fmt::format("the object '{}' is invalid: {}", name, model::summarize({*fault})));
      continue;
    }
    try {
      backfill_summaries(find_before, find_after, {name}, Backfill::after_definitions, sql::Dialect::sqlite);
    } catch (const Error& error) {
      if (!base::contains(staged.faults, error.what())) staged.faults.emplace_back(error.what());
    }
  }
}

void check_with_objects(const model::Artifact::Item& item, Staged& staged) {
  const auto check = model::item_type(item.type).check_with_objects;
  if (check == nullptr || !item.is_valid) return;
  const auto find = [&](std::string_view name) { return staged.catalog.object(name); };
  model::Issues issues;
  check(item.body, find, issues);
  // An object that is missing here may be saved in the database later. Until then, each boot says so.
  std::erase_if(issues, [](const model::Issue& issue) { return issue.code == "flow-trigger-unknown-object"; });
  if (!issues.empty()) staged.misfits.emplace_back(&item, std::move(issues));
}

catalog::Catalog catalog_of_new_database() {
  Staged empty;
  const json::Value items = store::platform_items(store::kFormat);
  for (const auto& [type, bodies] : items.object()) {
    for (const json::Value& body : bodies.array())
      put_packaged(empty, type, body["name"].string(), model::kPlatformPackage, &body);
  }
  return empty.catalog;
}

}  // namespace

Staged stage(const catalog::Catalog& before, const model::Artifact& artifact) {
  Staged staged{before, retired_items(before, artifact)};
  for (const catalog::LiveItem* item : staged.retired)
    put_packaged(staged, item->type, item->name, artifact.id, nullptr);
  for (const auto& [type, name, body, is_valid] : artifact.items) {
    const catalog::LiveItem* item = before.item(type, name);
    if (item != nullptr && item->packaged() != nullptr && item->packaged()->package_id != artifact.id) {
      staged.faults.push_back(
          fmt::format("the {} '{}' belongs to the package '{}'", type, name, item->packaged()->package_id));
    } else if (is_valid) {
      put_packaged(staged, type, name, artifact.id, &body);
    }
  }
  check_objects(before, staged);
  for (const model::Artifact::Item& item : artifact.items) check_with_objects(item, staged);
  return staged;
}

void rehearse(model::Artifact& artifact) {
  for (const model::Artifact::Item& item : artifact.items) {
    model::Issues issues;
    check_scripts(item.type, item.body, issues);
    if (issues.empty()) continue;
    artifact.faults.push_back(
        fmt::format("the {} '{}' is invalid: {}", item.type, item.name, model::summarize(issues)));
  }
  const catalog::Catalog empty = catalog_of_new_database();
  const Staged staged = stage(empty, artifact);
  std::ranges::copy(staged.faults, std::back_inserter(artifact.faults));
  for (const auto& [item, issues] : staged.misfits) artifact.add_fault(*item, issues);
  for (const auto& [type, name, body, is_valid] : artifact.items) {
    const model::ItemType& described = model::item_type(type);
    // A container's views are items too, and what refuses the artifact is named already.
    if (!is_valid || !artifact.faults.empty() || described.find_mistakes == nullptr) continue;
    if (described.is_container != nullptr && described.is_container(body)) continue;
    if (const model::Issues issues = mistakes_in(staged.catalog, type, body); !issues.empty())
      artifact.mistakes.push_back(fmt::format("the {} '{}': {}", type, name, model::summarize(issues)));
  }
  check_functions(artifact);
}

}  // namespace lockstep::engine
