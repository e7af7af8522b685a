#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/metadata/metadata_change.h"

// Packages. Each is an item of the type `package`, so its switch reaches replicas as any item does.
// Run each function through the fence. They give the reply's data, and throw Error for a refusal.
namespace lockstep::engine {

enum class PackageSwitch { enabled, disabled };

json::Object list_packages(View& view, std::string_view status, std::string_view type, std::optional<bool> enabled);
json::Object get_package(View& view, std::string_view id);
json::Object export_package(const View& view, std::string_view id);

json::Object create_package(View& view, const json::Value& request);
json::Object edit_package(View& view, std::string_view id, const json::Value& changes);
json::Object switch_package(View& view, std::string_view id, PackageSwitch position);
json::Object delete_package(View& view, std::string_view id, Force force);

// These are for the use cases that work on a package's items.
void check_manifest(const json::Value& manifest);
void require_package_reader(const View& view);
void require_package_writer(const View& view);
const catalog::LiveItem& require_package(const catalog::Catalog& catalog, std::string_view id);
const catalog::LiveItem& require_writable_package(const catalog::Catalog& catalog, std::string_view id);

// Refuses an item that is bound to another package than `id`, unless that is empty.
void require_in_package(const store::SavedItem& item, std::string_view id);

// The live and draft rows that are bound to the package, in every scope, loaded into the change.
std::vector<store::SavedItem> load_members(MetadataChange& change, std::string_view id);

}  // namespace lockstep::engine
