#include "model/artifact/artifact_datasources.h"

#include <algorithm>
#include <set>

#include <fnmatch.h>

#include "model/objects/datasource.h"
#include "model/objects/placement.h"

namespace lockstep::model {
namespace {

// Where the first rule that fits sends an object, or else where its package keeps its objects.
std::string route_of(const std::string& object, const json::Value& manifest, const json::Array& rules) {
  for (const json::Value& rule : rules) {
    const auto is_ours = [&](const char* key, const char* own) {
      return rule[key].is_string() && rule[key] == manifest[own];
    };
    const std::string& pattern = rule["objectPattern"].string();
    if (is_ours("namespace", "namespace") || is_ours("package", "id") || rule["default"].is_true() ||
        (!pattern.empty() && fnmatch(pattern.c_str(), object.c_str(), 0) == 0))
      return rule["datasource"].string();
  }
  return manifest["defaultDatasource"].string();
}

std::set<std::string> route(json::Array& objects, const json::Array& manifests, json::Array rules) {
  std::ranges::stable_sort(rules, {},
                           [](const json::Value& rule) { return rule["priority"].integer().value_or(1000); });
  std::set<std::string> used;
  for (json::Value& object : objects) {
    const auto defines_it = [&](const json::Value& manifest) {
      return std::ranges::any_of(manifest["objects"].array(),
                                 [&](const json::Value& own) { return own["name"] == object["name"]; });
    };
    const auto owner = std::find_if(manifests.begin(), manifests.end() - 1, defines_it);
    const std::string routed = route_of(object["name"].string(), *owner, rules);
    // The compiler fills in `default`, so that word does not outrank a rule.
    if (object.is_object() && datasource_in(object).empty() && !routed.empty() && routed != "default") {
      object.edit_object().set("datasource", routed);
    }
    used.insert(datasource_in(object));
  }
  return used;
}

}  // namespace

void route_objects(json::Object& file, const json::Array& manifests, UnsupportedParts& unsupported) {
  std::set<std::string> used;
  if (file["objects"].is_array()) {
    used = route(file.find("objects")->edit_array(), manifests, file["datasourceMapping"].array());
  }
  if (!file["datasources"].is_array()) return;
  std::erase_if(file.find("datasources")->edit_array(), [&](const json::Value& body) {
    const std::string& name = body["name"].string();
    Issues issues;
    compile_datasource(body, issues);
    const bool cannot_be_served = !issues.empty() || body["config"]["filename"].string().starts_with('/');
    // `default` is what --database says.
    const bool is_left_out = name == "default" || (!name.empty() && cannot_be_served && !used.contains(name));
    if (is_left_out) unsupported.emplace_back(Unsupported::Kind::unused, "datasource", name);
    return is_left_out;
  });
}

}  // namespace lockstep::model
