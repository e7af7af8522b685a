#include "engine/metadata/item_reads.h"

#include <map>
#include <set>

#include <fmt/core.h>

#include "engine/metadata/item_versions.h"
#include "engine/metadata/metadata_errors.h"
#include "engine/metadata/mistakes.h"
#include "engine/metadata/presenter.h"
#include "model/validation/schemas.h"

namespace lockstep::engine {
namespace {

using catalog::ItemLayer;
using catalog::LiveItem;

// The drafts of the environment and of the caller's organization. An empty filter matches all.
std::vector<store::SavedItem> find_drafts(View& view, std::string_view type, std::string_view name = "") {
  const auth::Caller& caller = caller_with(view, kAuthorPermissions, errors::kForbidden);
  const std::vector<store::Rows> found =
      view.query({store::select_drafts(caller.principal().active_organization, type, name)});
  std::vector<store::SavedItem> drafts;
  for (const store::Row row : found.front()) drafts.push_back(store::read_saved(row));
  return drafts;
}

json::Value marked_as_draft(json::Value item) {
  if (item.is_object()) item.edit_object().set("_draft", true);
  return item;
}

json::Object sortability_of(const json::Value& object) {
  json::Object fields;
  for (const auto& [name, field] : object["fields"].object()) {
    const model::FieldType* type = model::find_field_type(field["type"].string());
    if (type == nullptr || type->storage == model::Storage::none) {
      fields.set(name, json::Object{{"sortable", false}, {"reason", "virtual-type"}});
    } else if (field["multiple"].is_true() || type->storage == model::Storage::list ||
               type->storage == model::Storage::json) {
      fields.set(name, json::Object{{"sortable", false}, {"reason", "structured-type"}});
    } else {
      fields.set(name, json::Object{{"sortable", true}});
    }
  }
  fields.set("id", json::Object{{"sortable", true}});
  return {{"fields", std::move(fields)}};
}

json::Value package_version(const catalog::Catalog& catalog, const LiveItem& item) {
  const LiveItem* package = item.packaged() != nullptr ? catalog.item("package", item.packaged()->package_id) : nullptr;
  return package != nullptr && package->packaged() != nullptr ? package->packaged()->body()["manifest"]["version"]
                                                              : json::Value();
}

void add_lock_keys(json::Object& reply, const View& view, const LiveItem& item, const ItemLayer& layer) {
  const ItemLock lock = lock_of(&item, view.caller().principal().active_organization);
  reply.set("lock", lock.state);
  if (!lock.reason.empty()) reply.set("lockReason", lock.reason);
  if (item.packaged() != nullptr) reply.set("provenance", "package");
  if (!item.package_of(layer).empty()) reply.set("packageId", item.package_of(layer));
  if (json::Value version = package_version(view.catalog(), item); !version.is_null())
    reply.set("packageVersion", std::move(version));
  reply.set("editable", lock.allows_saves());
  reply.set("deletable", lock.allows_deletes());
  reply.set("resettable", item.packaged() != nullptr);
}

struct Found {
  const LiveItem& item;
  const ItemLayer& layer;
};

Found require_item(const View& view, const ItemPath& path, ErrorCode code = errors::kResourceNotFound) {
  const std::string& organization = view.caller().principal().active_organization;
  const LiveItem* item = view.catalog().item(require_type(path.type).name, path.name);
  if (item == nullptr || item->effective(organization) == nullptr) throw no_such_item(path, code);
  return {*item, *item->effective(organization)};
}

json::Object envelope(std::string_view type, const ItemPath& path, json::Value item) {
  if (item.is_null()) throw no_such_item(path);
  json::Object reply{{"type", type}, {"name", path.name}};
  if (type == "object") reply.set("sortability", sortability_of(item));
  reply.set("item", std::move(item));
  return reply;
}

}  // namespace

json::Object list_types(const View& view) {
  view.caller();
  json::Array names;
  json::Array entries;
  for (const model::ItemType& type : model::item_types()) {
    const bool is_per_organization = type.writes == model::Writes::per_organization;
    json::Object entry{{"type", type.name},
                       {"label", type.label},
                       {"domain", type.domain},
                       {"supportsOverlay", is_per_organization || type.supports_overlay},
                       {"allowOrgOverride", is_per_organization},
                       {"allowRuntimeCreate", is_per_organization || type.writes == model::Writes::per_environment},
                       {"supportsVersioning", type.supports_versioning},
                       {"executionPinned", type.is_execution_pinned},
                       {"loadOrder", type.load_order}};
    if (const std::string_view schema = model::schema_text(type.name); !schema.empty())
      entry.set("schema", json::verbatim(schema));
    names.emplace_back(type.name);
    entries.emplace_back(std::move(entry));
  }
  json::Object reply{{"types", std::move(names)}};
  reply.set("entries", std::move(entries));
  return reply;
}

ItemList list_items(View& view, std::string_view type, const ItemQuery& query) {
  const Presenter presenter(view, query.languages);
  const std::string_view singular = require_type(type).name;
  std::map<std::string, json::Value> by_name;
  for (const auto& [item, layer] : live_items(view.catalog(), singular, presenter.organization())) {
    if (query.package.empty() || item->package_of(*layer) == query.package)
      by_name[item->name] = presenter.served(*item, *layer);
  }
  if (query.drafts != Drafts::ignore) {
    if (query.drafts == Drafts::only) by_name.clear();
    for (const store::SavedItem& draft : find_drafts(view, singular)) {
      if (query.package.empty() || draft.package_id == query.package || by_name.contains(draft.ref.name)) {
        by_name[draft.ref.name] = marked_as_draft(presenter.served(draft));
      }
    }
  }
  json::Array items;
  for (auto& [name, item] : by_name) {
    if (singular == "app") item = presenter.navigable(std::move(item));
    const bool is_wanted = query.object.empty() || singular != "view" || item["object"].string() == query.object;
    if (is_wanted && !item.is_null()) items.push_back(std::move(item));
  }
  ItemList list{{{"type", singular}}, view.catalog().seq()};
  list.reply.set("items", std::move(items));
  return list;
}

ItemReply get_item(View& view, const ItemPath& path, const ItemQuery& query) {
  const Presenter presenter(view, query.languages);
  const std::string_view type = require_type(path.type).name;
  if (query.drafts != Drafts::ignore) {
    const repository::Ref ref = ref_for(view.caller(), path);
    for (const store::SavedItem& draft : find_drafts(view, type, ref.name)) {
      if (draft.ref != ref) continue;
      return {
          envelope(type, path,
                   query.drafts == Drafts::only ? presenter.served(draft) : marked_as_draft(presenter.served(draft)))};
    }
    if (query.drafts == Drafts::only) throw no_draft(ref);
  }

  const auto [item, layer] = require_item(view, path);
  if (!query.package.empty() && item.package_of(layer) != query.package) throw no_such_item(path);
  json::Value served = presenter.served(item, layer);
  if (json::Value version = package_version(view.catalog(), item); served.is_object() && !version.is_null()) {
    served.edit_object().set("_packageVersion", std::move(version));
  }
  ItemReply result{envelope(type, path, std::move(served))};
  if (!query.package.empty() || base::has_word("app dashboard", type)) {
    add_lock_keys(result.reply, view, item, layer);
  } else if (query.drafts == Drafts::ignore) {
    result.variant = fmt::format("{} {}", presenter.organization(), presenter.locale());
    result.tag_prefix = tag_prefix_of(layer);
  }
  return result;
}

json::Object get_layers(const View& view, const ItemPath& path) {
  const Presenter presenter(view);
  const Found found = require_item(view, path);
  const auto body_of = [&](const ItemLayer* layer) {
    return layer != nullptr ? presenter.visible(found.item.type, layer->body()) : json::Value();
  };
  const ItemLayer* overlay = found.layer.is_packaged ? nullptr : &found.layer;
  json::Object reply{{"type", found.item.type},
                     {"name", found.item.name},
                     {"code", body_of(found.item.packaged())},
                     {"overlay", body_of(overlay)},
                     {"overlayScope", overlay == nullptr              ? json::Value()
                                      : overlay->organization.empty() ? "env"
                                                                      : "org"},
                     {"effective", body_of(&found.layer)}};
  if (reply["effective"].is_null()) throw no_such_item(path);
  add_lock_keys(reply, view, found.item, found.layer);
  return reply;
}

json::Value get_published(const View& view, const ItemPath& path) {
  const auto [item, layer] = require_item(view, path, errors::kNotFound);
  json::Value body = Presenter(view).visible(item.type, layer.own_body());
  if (body.is_null()) throw no_such_item(path, errors::kNotFound);
  return body;
}

json::Object list_drafts(View& view, std::string_view type, std::string_view package) {
  json::Array drafts;
  for (const store::SavedItem& draft : find_drafts(view, type.empty() ? type : require_type(type).name)) {
    if (!package.empty() && draft.package_id != package) continue;
    drafts.emplace_back(json::Object{{"type", draft.ref.type},
                                     {"name", draft.ref.name},
                                     {"organizationId", json::text_or_null(store::scope_of(draft.ref.org))},
                                     {"packageId", json::text_or_null(draft.package_id)},
                                     {"updatedAt", base::format_instant(draft.authored_at)},
                                     {"updatedBy", draft.authored_by}});
  }
  return {{"drafts", std::move(drafts)}};
}

json::Object diagnose(const View& view, std::string_view type, std::string_view package) {
  const std::string& organization = view.caller().principal().active_organization;
  const std::span<const model::ItemType> types = type.empty() ? model::item_types() : std::span(&require_type(type), 1);
  json::Array entries;
  json::Object stats;
  std::size_t scanned = 0;
  for (const model::ItemType& each : types) {
    auto items = live_items(view.catalog(), each.name, organization);
    if (!package.empty())
      std::erase_if(items, [&](const auto& live) { return live.first->package_of(*live.second) != package; });
    std::set<std::string_view> packages;
    std::size_t locked = 0;
    for (const auto& [item, layer] : items) {
      if (!item->package_of(*layer).empty()) packages.insert(item->package_of(*layer));
      if (lock_of(item, organization).state != "none") ++locked;
      model::Issues issues = item->issues_of(*layer);
      // Mistakes tell which fields exist, and some are hidden from others than authors.
      if (issues.empty() && !item->is_built_in && view.caller().has("manage_metadata"))
        issues = mistakes_in(view.catalog(), item->type, layer->body());
      if (!issues.empty()) {
        entries.emplace_back(
            json::Object{{"type", item->type},
                         {"name", item->name},
                         {"diagnostics", json::Object{{"valid", false}, {"errors", model::to_json(issues)}}}});
      }
    }
    scanned += items.size();
    stats.set(each.name,
              json::Object{{"count", items.size()}, {"locked", locked}, {"packages", json::array_of(packages)}});
  }
  return {{"entries", entries},
          {"total", entries.size()},
          {"scannedTypes", types.size()},
          {"scannedItems", scanned},
          {"stats", stats}};
}

std::vector<std::pair<const LiveItem*, const ItemLayer*>> live_items(const catalog::Catalog& catalog,
                                                                     std::string_view type,
                                                                     std::string_view organization) {
  std::vector<std::pair<const LiveItem*, const ItemLayer*>> live;
  for (const LiveItem* item : catalog.items(type)) {
    const ItemLayer* layer = catalog.in_force(item, organization);
    if (layer != nullptr && !is_packaged_container(*item, *layer)) live.emplace_back(item, layer);
  }
  return live;
}

bool is_packaged_container(const LiveItem& item, const ItemLayer& layer) {
  const auto holds_others = model::item_type(item.type).is_container;
  return holds_others != nullptr && layer.is_packaged && holds_others(layer.body());
}

Error no_such_item(const ItemPath& path, ErrorCode code) {
  return {code, fmt::format("There is no {} '{}'.", require_type(path.type).name, path.name)};
}

Error no_draft(const repository::Ref& ref) {
  return {errors::kNoDraft, fmt::format("The {} '{}' has no draft.", ref.type, ref.name)};
}

}  // namespace lockstep::engine
