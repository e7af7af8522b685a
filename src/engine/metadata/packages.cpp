#include "engine/metadata/packages.h"

#include <algorithm>

#include <fmt/core.h>

#include "engine/metadata/audit.h"
#include "engine/metadata/commit_table.h"
#include "engine/metadata/item_reads.h"
#include "engine/metadata/metadata_errors.h"
#include "engine/metadata/presenter.h"
#include "model/platform/system_objects.h"

namespace lockstep::engine {
namespace {

constexpr const char* kPackageSource = "packages";

repository::Ref package_ref(std::string_view id) { return {store::org_of(""), "package", std::string(id)}; }

json::Object record_of(const store::Row& row) {
  const store::PackageRow package = store::read_package(row);
  const bool enabled = !package.body["enabled"].is_false();
  return {{"manifest", package.body["manifest"]},
          {"status", enabled ? "installed" : "disabled"},
          {"enabled", enabled},
          {"installedAt", package.created_at},
          {"updatedAt", package.updated_at},
          {"writable", !package.is_packaged}};
}

[[noreturn]] void refuse_package(const std::string& why) { throw Error(errors::kValidationError, why); }

json::Object save_package(View& view, const json::Value& manifest, bool enabled) {
  check_manifest(manifest);
  const std::string& id = manifest["id"].string();
  MetadataChange change(view, kPackageSource);
  change.put_live(package_ref(id), json::Object{{"manifest", manifest}, {"enabled", enabled}}, "", change.note());
  change.add({store::select_packages(id)});
  return record_of(change.commit().back()[0]);
}

}  // namespace

json::Object list_packages(View& view, std::string_view status, std::string_view type, std::optional<bool> enabled) {
  require_package_reader(view);
  json::Array packages;
  const std::vector<store::Rows> found = view.query({store::select_packages("")});
  for (const store::Row row : found.front()) {
    json::Object record = Presenter(view).visible("package", record_of(row)).object();
    if ((!type.empty() && record["manifest"]["type"] != type) || (enabled && record["enabled"] != *enabled)) continue;
    if (status.empty() || record["status"].string() == status) packages.emplace_back(std::move(record));
  }
  return {{"packages", packages}, {"total", packages.size()}};
}

json::Object get_package(View& view, std::string_view id) {
  require_package_reader(view);
  require_package(view.catalog(), id);
  return Presenter(view).visible("package", record_of(view.look_up(store::select_packages(id))[0])).object();
}

json::Object export_package(const View& view, std::string_view id) {
  require_package_reader(view);
  const Presenter presenter(view);
  const json::Value package = presenter.visible("package", require_package(view.catalog(), id).effective()->body());
  json::Object exported{{"id", id}, {"name", package["manifest"]["name"]}, {"version", package["manifest"]["version"]}};
  for (const auto& [key, value] : package.object()) {
    if (key != "enabled") exported.set(key, value);
  }
  for (const model::ItemType& type : model::item_types()) {
    json::Array items = exported[type.plural].array();
    for (const catalog::LiveItem* item :
         type.name == "package" ? std::vector<const catalog::LiveItem*>() : view.catalog().items(type.name)) {
      const catalog::ItemLayer* layer = item->effective(presenter.organization());
      if (layer == nullptr || item->package_of(*layer) != id || is_packaged_container(*item, *layer)) continue;
      json::Value body = presenter.visible(item->type, layer->own_body());
      if (body.is_null()) continue;
      // An artifact keeps bundles by locale.
      items.push_back(type.name == "translation" ? json::Object{{body["locale"].string(), body}} : std::move(body));
    }
    if (!items.empty()) exported.set(type.plural, std::move(items));
  }
  return exported;
}

json::Object create_package(View& view, const json::Value& request) {
  require_package_writer(view);
  json::Object manifest = (request["manifest"].is_object() ? request["manifest"] : request).object();
  if (manifest["version"].is_null()) manifest.set("version", "0.1.0");
  const std::string id = manifest["id"].string();
  if (view.catalog().item("package", id) != nullptr || id == model::kPlatformPackage) {
    if (!request["overwrite"].is_true())
      throw Error(errors::kResourceConflict, fmt::format("The package '{}' exists already.", id));
    require_writable_package(view.catalog(), id);
  }
  if (!request["settings"].object().empty()) throw NotBuilt("a package's settings");
  return save_package(view, manifest, !request["enableOnInstall"].is_false());
}

json::Object edit_package(View& view, std::string_view id, const json::Value& changes) {
  require_package_writer(view);
  const catalog::LiveItem& package = require_writable_package(view.catalog(), id);
  json::Object manifest = package.effective()->body()["manifest"].object();
  for (const auto& [key, value] : (changes["manifest"].is_object() ? changes["manifest"] : changes).object()) {
    if (!base::has_word("name version description", key) && !(value == manifest[key]))
      refuse_package(fmt::format("A package's {} cannot be changed.", key));
    manifest.set(key, value);
  }
  return save_package(view, manifest, !package.is_disabled);
}

json::Object switch_package(View& view, std::string_view id, PackageSwitch position) {
  const bool enabled = position == PackageSwitch::enabled;
  require_package_writer(view);
  if (enabled && require_package(view.catalog(), id).packaged() != nullptr)
    return record_of(view.look_up(store::select_packages(id))[0]);
  return save_package(view, require_writable_package(view.catalog(), id).effective()->body()["manifest"], enabled);
}

json::Object delete_package(View& view, std::string_view id, Force force) {
  require_package_writer(view);
  require_writable_package(view.catalog(), id);
  MetadataChange change(view, kPackageSource, force);
  json::Array deleted;
  for (const store::SavedItem& member : load_members(change, id)) {
    if (member.state == store::ItemState::draft) {
      change.items().discard_draft(member.ref);
    } else {
      check_may_delete(view.catalog(), member.ref);
      change.remove_live(member.ref, change.note());
    }
    change.add({audit_entry(view, member.ref, "delete", "ok", fmt::format("with the package {}", id))});
    deleted.emplace_back(
        json::Object{{"type", member.ref.type}, {"name", member.ref.name}, {"state", store::name_of(member.state)}});
  }
  change.remove_live(package_ref(id), change.note());
  change.add({commit_table::remove_all(id)});
  change.commit();
  return {{"success", true}, {"persisted", json::Object{{"deletedCount", deleted.size()}, {"deleted", deleted}}}};
}

void check_manifest(const json::Value& manifest) {
  const std::string& id = manifest["id"].string();
  const auto is_allowed = [](char c) {
    return base::is_alphanumeric(c) || base::contains(std::string_view("._-@/"), c);
  };
  if (id.empty() || id.size() > 255 || !std::ranges::all_of(id, is_allowed)) {
    refuse_package("A manifest needs an id of letters, digits and ._-@/, such as com.example.sales.");
  }
  for (const char* key : {"name", "version", "type", "description"}) {
    if (!manifest[key].is_null() && manifest[key].string().empty())
      refuse_package(fmt::format("The manifest's {} must be text.", key));
  }
  if (!manifest["namespace"].is_null() && !model::is_snake_case(manifest["namespace"].string())) {
    refuse_package("A namespace is lower-case letters, digits and underscores, starting with a letter.");
  }
  if (!json::is_storable(manifest)) refuse_package("The manifest holds a NUL character.");
}

void require_package_reader(const View& view) {
  caller_with(view, "studio.access setup.access", errors::kPermissionDenied);
}

void require_package_writer(const View& view) { caller_with(view, "manage_metadata", errors::kPermissionDenied); }

const catalog::LiveItem& require_package(const catalog::Catalog& catalog, std::string_view id) {
  const catalog::LiveItem* package = catalog.item("package", id);
  if (package == nullptr || package->effective() == nullptr) throw no_such_item({"package", id});
  return *package;
}

const catalog::LiveItem& require_writable_package(const catalog::Catalog& catalog, std::string_view id) {
  if (id == model::kPlatformPackage || require_package(catalog, id).packaged() != nullptr) {
    throw Error(
        errors::kWritablePackageRequired,
        fmt::format("The package '{}' comes from an artifact, and only a new version of that can change it.", id));
  }
  return require_package(catalog, id);
}

void require_in_package(const store::SavedItem& item, std::string_view id) {
  if (id.empty() || item.package_id.empty() || item.package_id == id) return;
  throw Error(errors::kResourceConflict,
              fmt::format("The {} '{}' belongs to the package '{}'.", item.ref.type, item.ref.name, item.package_id));
}

std::vector<store::SavedItem> load_members(MetadataChange& change, std::string_view id) {
  std::vector<store::SavedItem> members;
  std::vector<repository::Ref> refs;
  const std::vector<store::Rows> found = change.transaction().round({store::select_saved_in_package(id)});
  for (const store::Row row : found.front()) {
    members.push_back(store::read_saved(row));
    if (refs.empty() || refs.back() != members.back().ref) refs.push_back(members.back().ref);
  }
  change.items().load(refs);
  return members;
}

}  // namespace lockstep::engine
