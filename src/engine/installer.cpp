#include "engine/installer.h"

#include <map>
#include <set>

#include <fmt/core.h>

#include "engine/change.h"
#include "engine/item_rules.h"
#include "engine/script_checks.h"
#include "engine/seeds.h"
#include "json/canonical.h"
#include "json/write.h"
#include "model/gaps.h"
#include "model/item_type.h"

namespace lockstep::engine {
namespace {

using Outcome = Installation::Outcome;
using Objects = std::map<std::string, std::shared_ptr<const model::Object>, std::less<>>;

sql::Statement select_installed(const model::Artifact& artifact) {
  return {
      "SELECT checksum, version, is_current FROM lockstep_artifact WHERE package_id = $1 AND (is_current = true OR "
      "checksum = $2)",
      {artifact.id, artifact.checksum}};
}

Installation decide(const model::Artifact& artifact, const InstallPolicy& policy, const store::Rows& installed) {
  std::optional<std::string> current;
  bool was_replaced = false;
  for (const store::Row row : installed) {
    if (row.flag(2)) current = row.text(1);
    if (row[0] != artifact.checksum) continue;
    if (row.flag(2)) return {Outcome::unchanged, artifact.version};
    was_replaced = true;
  }
  const bool is_older = current && (was_replaced || std::is_lt(model::compare_versions(artifact.version, *current)));
  if (is_older && policy.keeps_newer && !policy.force) return {Outcome::superseded, *current};
  return {Outcome::installed, artifact.version};
}

// The items that the package has now and this artifact does not.
std::vector<const catalog::Item*> retired_items(const catalog::Catalog& catalog, const model::Artifact& artifact) {
  std::set<std::pair<std::string_view, std::string_view>> kept;
  for (const model::Artifact::Item& item : artifact.items) kept.emplace(item.type, item.name);
  std::vector<const catalog::Item*> retired;
  for (const model::ItemType& type : model::item_types()) {
    for (const catalog::Item* item : catalog.items(type.name)) {
      const catalog::Layer* layer = item->packaged();
      if (layer != nullptr && layer->package_id == artifact.id && !kept.contains({item->type, item->name}))
        retired.push_back(item);
    }
  }
  return retired;
}

void require_harmless(const catalog::Catalog& catalog, const Objects& objects,
                      const std::vector<const catalog::Item*>& retired) {
  std::vector<std::string> reasons;
  for (const auto& [name, object] : objects) {
    const catalog::Item* before = catalog.item("object", name);
    if (before == nullptr || !before->object) continue;
    for (const model::Issue& issue : model::destructive_changes(*before->object, *object)) {
      reasons.push_back(fmt::format("{}.{} ({})", name, issue.path, issue.code));
    }
  }
  for (const catalog::Item* item : retired) {
    if (item->type == "object" && item->saved("") == nullptr) reasons.push_back(item->name + " (object_removed)");
  }
  if (reasons.empty()) return;
  throw Error(errors::kDestructiveChange,
              fmt::format("the upgrade would be destructive: {}; to install it all the same, pass --force",
                          base::join(reasons, ", ")));
}

// Gives the objects that the artifact defines and no saved item hides.
Objects write_items(const catalog::Catalog& catalog, const model::Artifact& artifact, Change& change,
                    std::vector<std::string>& warnings) {
  Objects objects;
  for (const auto& [type, name, body] : artifact.items) {
    model::Issues issues;
    check_scripts(type, body, issues);
    if (!issues.empty())
      throw Error(errors::kInvalidMetadata,
                  fmt::format("the {} '{}' is invalid: {}", type, name, model::summarize(issues)));
    if (type == "hook") change.check_hook(body);
    check_still_low_privilege(catalog, {store::org_of(""), type, name}, body);
    const catalog::Item* item = catalog.item(type, name);
    const catalog::Layer* before = item != nullptr ? item->packaged() : nullptr;
    if (before != nullptr && before->package_id != artifact.id) {
      throw Error(errors::kMetadataConflict,
                  fmt::format("the {} '{}' belongs to the package '{}'", type, name, before->package_id));
    }
    if (before == nullptr || before->text != json::to_string(body))
      change.items().put_packaged(type, name, body, artifact.id);

    if (item != nullptr && item->saved("") != nullptr) {
      if (before == nullptr)
        warnings.push_back(
            fmt::format("the saved {} '{}' hides the artifact's; delete it to serve that one", type, name));
    } else if (type == "object") {
      model::Issues none;
      change.fit_table(objects[name] = model::compile_object(body, none));
    }
  }
  return objects;
}

// Watchers hear of an install as one event of its package.
void record_install(const catalog::Catalog& catalog, const model::Artifact& artifact, Change& change) {
  const catalog::Item* before = catalog.item("package", artifact.id);
  const std::optional<std::string> parent = before != nullptr && before->packaged() != nullptr
                                                ? std::optional(json::version_hash(before->packaged()->body()))
                                                : std::nullopt;
  const json::Value& body = artifact.items.front().body;
  // Also if its body is the same: the row's log entry is what wakes watchers for the event.
  change.items().put_packaged("package", artifact.id, body, artifact.id);
  change.items().record({store::org_of(""), "package", artifact.id}, store::ItemState::packaged, &body, parent,
                        change.note("version " + artifact.version));
  change.add(
      {{"UPDATE lockstep_artifact SET is_current = false WHERE package_id = $1", {artifact.id}},
       {"INSERT INTO lockstep_artifact VALUES ($1, $2, $3, true, $4) "
        "ON CONFLICT (package_id, checksum) DO UPDATE SET is_current = true, installed_at = excluded.installed_at",
        {artifact.id, artifact.checksum, artifact.version, base::now()}}});
}

}  // namespace

Installation install(replica::Fence& fence, const model::Artifact& artifact, const InstallPolicy& policy) {
  Call call;
  // Most boots have nothing to install, and learn that without stalling anyone's writes.
  Installation first =
      fence.run(call, [&](View& view) { return decide(artifact, policy, view.look_up(select_installed(artifact))); });
  if (first.outcome != Outcome::installed) return first;

  return fence.run(call, [&](View& view) {
    const catalog::Catalog& catalog = view.catalog();
    Change change(view, "artifact");
    Installation result = decide(artifact, policy, change.transaction().round({select_installed(artifact)}).front());
    if (result.outcome != Outcome::installed) return result;

    const Objects objects = write_items(catalog, artifact, change, result.warnings);
    const std::vector<const catalog::Item*> retired = retired_items(catalog, artifact);
    if (!policy.force) require_harmless(catalog, objects, retired);
    for (const catalog::Item* item : retired) {
      change.items().remove_packaged(item->type, item->name);
      if (item->type == "object" && item->saved("") == nullptr) change.retire_object(item->name);
    }
    record_install(catalog, artifact, change);
    change.flush();

    for (std::string& note : load_seeds(artifact.seeds, change, view)) result.warnings.push_back(std::move(note));
    change.commit();
    return result;
  });
}

Inventory take_inventory(replica::Fence& fence) {
  Call call;
  return fence.run(call, [&](View& view) {
    std::map<model::Gap::Kind, std::vector<std::string>> found;
    for (const model::ItemType& type : model::item_types()) {
      for (const catalog::Item* item : view.catalog().items(type.name)) {
        if (item->effective() == nullptr) continue;
        for (const model::Gap& gap : model::find_gaps(item->type, item->name, item->effective()->body()))
          found[gap.kind].push_back(gap.what);
      }
    }
    Inventory inventory;
    for (const catalog::Item* package : view.catalog().items("package")) {
      if (package->packaged() != nullptr)
        inventory.apps.push_back(package->name + " " + package->packaged()->body()["manifest"]["version"].string());
    }
    for (const auto& [kind, whats] : found) {
      const char* verb = kind == model::Gap::Kind::grant         ? "grants nothing through"
                         : kind == model::Gap::Kind::restriction ? "does not support"
                                                                 : "does not run";
      inventory.gaps.push_back(fmt::format("this version of Lockstep {} {}", verb, base::join(whats, ", ")));
    }
    return inventory;
  });
}

}  // namespace lockstep::engine
