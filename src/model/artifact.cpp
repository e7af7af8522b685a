#include "model/artifact.h"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "json/canonical.h"
#include "json/parse.h"
#include "model/gaps.h"
#include "model/item_type.h"
#include "model/system_objects.h"
#include "model/validation.h"

namespace lockstep::model {
namespace {

[[noreturn]] void refuse(const std::string& why) { throw Error(errors::kInvalidMetadata, why); }

// A container holds all the views of one object. Each becomes an item, and the container stays readable.
void add_views(const json::Value& container, Artifact& artifact) {
  if (container["viewKind"].is_string())
    return artifact.items.push_back({"view", container["name"].string(), container});

  struct View {
    std::string key;
    const char* kind;
    const json::Value* config;
  };
  std::vector<View> views;
  if (container["list"].is_object()) views.push_back({"default", "list", &container["list"]});
  for (const auto& [key, config] : container["listViews"].object()) views.push_back({key, "list", &config});
  if (container["form"].is_object()) views.push_back({"form", "form", &container["form"]});
  for (const auto& [key, config] : container["formViews"].object()) views.push_back({key, "form", &config});

  std::string object = container["object"].string();
  for (const View& view : views) {
    if (object.empty()) object = (*view.config)["data"]["object"].string();
  }
  if (object.empty()) refuse("a view container names no object");
  artifact.items.push_back({"view", object, container});

  std::set<std::string> names;
  for (const View& view : views) {
    std::string name = object + "." + view.key;
    while (!names.insert(name).second) name += fmt::format("_{}", view.kind);
    const json::Value& label = (*view.config)["label"];
    json::Object item{{"name", name},           {"object", object},
                      {"viewKind", view.kind},  {"label", label.is_null() ? name : label},
                      {"config", *view.config}, {"order", names.size() - 1},
                      {"scope", "package"}};
    if (view.config == &container[view.kind]) item.set("isDefault", true);
    artifact.items.push_back({"view", name, std::move(item)});
  }
}

void add_seeds(const Reader& set, Artifact& artifact) {
  set.require("object");
  const auto earlier_sets = std::ranges::count(artifact.items, "data", &Artifact::Item::type);
  artifact.items.push_back({"data", fmt::format("{}.set{}", set.text("object"), earlier_sets + 1), set.members()});
  if (set.has("env") && !base::contains(set.texts("env"), "prod")) return;

  const std::string mode = set.one_of("mode", "upsert update ignore insert replace");
  SeedSet seeds{set.text("object"), {"name"}, mode != "update", mode.empty() || mode == "upsert" || mode == "update"};
  if (set.has("externalId"))
    seeds.key = set["externalId"].is_array() ? set.texts("externalId") : std::vector{set.text("externalId")};
  for (const Reader& record : set.children("records")) seeds.records.emplace_back(record.members());
  artifact.seeds.push_back(std::move(seeds));
}

void add_collection(const Reader& file, const std::string& key, Artifact& artifact) {
  if (base::has_word("manifest i18n translations functions runtimeModule requires", key)) return;
  const ItemType* type = find_item_type(key);
  if (type == nullptr || type->plural != key || type->name == "package") {
    const json::Value& value = file[key];
    if (value.array().empty() && value.object().empty() && !value.is_string()) return;
    refuse(fmt::format("it holds '{}', which this version of Lockstep does not know how to run", key));
  }
  for (const Reader& entry : file.children(key)) {
    if (key == "views") {
      add_views(entry.members(), artifact);
    } else if (key == "data") {
      add_seeds(entry, artifact);
    } else {
      artifact.items.push_back(
          {std::string(type->name), entry.text(key == "objectExtensions" ? "extend" : "name"), entry.members()});
    }
  }
}

void check_items(const Artifact& artifact, const std::vector<std::string>& without) {
  std::set<std::pair<std::string_view, std::string_view>> seen;
  std::vector<std::string> unenforced;
  std::set<std::string_view> switches(without.begin(), without.end());
  std::vector<std::string> unrun;
  for (const auto& [type, name, body] : artifact.items) {
    if (type == "package") continue;
    if (!is_item_name(name)) refuse(fmt::format("'{}' is not a valid name for a {}", name, type));
    if (!seen.emplace(type, name).second) refuse(fmt::format("it holds the {} '{}' twice", type, name));
    if (const Issues issues = validate_item(type, name, body); !issues.empty()) {
      refuse(fmt::format("the {} '{}' is invalid: {}", type, name, summarize(issues)));
    }
    for (const Gap& gap : find_gaps(type, name, body)) {
      if (gap.kind == Gap::Kind::restriction) unenforced.push_back(gap.what);
      if (gap.kind == Gap::Kind::automation && !gap.is_waived(without)) {
        unrun.push_back(gap.what);
        switches.insert(gap.switch_name);
      }
    }
  }
  if (!unenforced.empty()) refuse("this version of Lockstep does not support " + base::join(unenforced, ", "));
  if (!unrun.empty()) {
    refuse(fmt::format("this version of Lockstep does not run {}; to start all the same, pass --without {}",
                       base::join(unrun, ", "), base::join(switches, ",")));
  }
}

std::weak_ordering compare_parts(std::string_view a, std::string_view b) {
  const auto left = base::split(a, '.');
  const auto right = base::split(b, '.');
  for (std::size_t i = 0; i < std::min(left.size(), right.size()); ++i) {
    const auto x = base::parse_integer(left[i]);
    const auto y = base::parse_integer(right[i]);
    const std::weak_ordering order = x && y   ? *x <=> *y
                                     : x || y ? (x ? std::weak_ordering::less : std::weak_ordering::greater)
                                              : left[i] <=> right[i];
    if (std::is_neq(order)) return order;
  }
  return left.size() <=> right.size();
}

}  // namespace

Artifact read_artifact(std::string_view text, const std::vector<std::string>& without) {
  const json::Value content = json::parse(text);
  Issues issues;
  const Reader file(content, "", issues);
  const Reader manifest = file.child("manifest");
  Artifact artifact{manifest.text("id"), manifest.text("version"), json::version_hash(content)};
  if (artifact.id.empty() || artifact.version.empty()) refuse("it has no manifest with an id and a version");
  if (artifact.id == kPlatformPackage) refuse("its id is reserved");
  if (!json::is_storable(content)) refuse("it holds a NUL character");

  json::Object package;
  for (const char* key : {"manifest", "i18n", "translations"}) {
    if (file.has(key)) package.set(key, file[key]);
  }
  artifact.items.push_back({"package", artifact.id, std::move(package)});
  for (const json::Member& member : file.members()) add_collection(file, member.key, artifact);
  if (!issues.empty()) refuse(summarize(issues));
  check_items(artifact, without);
  return artifact;
}

std::weak_ordering compare_versions(std::string_view a, std::string_view b) {
  const auto take_apart = [](std::string_view version) {
    version = version.substr(0, version.find('+'));
    const std::size_t dash = std::min(version.find('-'), version.size());
    return std::pair(version.substr(0, dash), version.substr(std::min(dash + 1, version.size())));
  };
  const auto [a_core, a_prerelease] = take_apart(a);
  const auto [b_core, b_prerelease] = take_apart(b);
  if (const auto order = compare_parts(a_core, b_core); std::is_neq(order)) return order;
  // A release comes after its prereleases.
  if (a_prerelease.empty() || b_prerelease.empty()) return b_prerelease.size() <=> a_prerelease.size();
  return compare_parts(a_prerelease, b_prerelease);
}

}  // namespace lockstep::model
