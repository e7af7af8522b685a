#include "model/gaps.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::model {
namespace {

using Gaps = std::vector<Gap>;
using Kind = Gap::Kind;

// Whether a key's value asks for anything.
bool is_set(const json::Value& value) {
  if (value.is_array()) return !value.array().empty();
  if (value.is_object()) return !value.object().empty();
  return !value.is_null() && !value.is_false();
}

void find_in_field(std::string_view object, const json::Member& member, Gaps& gaps) {
  for (const char* key : {"requiredPermissions", "maskingRule", "internal", "valueDomain"}) {
    if (!is_set(member.value[key])) continue;
    gaps.push_back({Kind::restriction, fmt::format("fields.{}.{}", member.key, key),
                    fmt::format("{} on the field '{}.{}'", key, object, member.key)});
  }
}

void find_in_object(std::string_view name, const json::Value& body, Gaps& gaps) {
  for (const json::Member& field : body["fields"].object()) find_in_field(name, field, gaps);
  const auto add_if = [&](bool present, Kind kind, const char* key, std::string_view switch_name = "") {
    if (present) gaps.push_back({kind, key, fmt::format("{} on the object '{}'", key, name), switch_name});
  };
  add_if(body["access"]["default"].string() == "private", Kind::restriction, "access");
  add_if(is_set(body["tenancy"]["tenantField"]), Kind::restriction, "tenancy");
  add_if(base::has_word("engine-owned append-only better-auth", body["managedBy"].string()), Kind::restriction,
         "managedBy");
  add_if(is_set(body["external"]), Kind::restriction, "external");
  add_if(is_set(body["datasource"]) && body["datasource"].string() != "default", Kind::restriction, "datasource");
  add_if(body["lifecycle"].object().size() > 1, Kind::automation, "lifecycle", "lifecycle");
  add_if(is_set(body["publicSharing"]["enabled"]), Kind::grant, "publicSharing");
}

void find_in_permission_set(std::string_view name, const json::Value& body, Gaps& gaps) {
  for (const char* key : {"isDefault", "adminScope"}) {
    if (is_set(body[key])) gaps.push_back({Kind::grant, key, fmt::format("{} on the permission set '{}'", key, name)});
  }
  for (const auto& [object, rights] : body["objects"].object()) {
    const auto is_other_than = [](const json::Value& scope, std::string_view built) {
      return is_set(scope) && !base::has_word(built, scope.string());
    };
    if (is_other_than(rights["readScope"], "own org") || is_other_than(rights["writeScope"], "own")) {
      gaps.push_back({Kind::grant, "objects." + object,
                      fmt::format("the scope on '{}' in the permission set '{}'", object, name)});
    }
  }
}

}  // namespace

bool Gap::is_waived(const std::vector<std::string>& without) const {
  return kind == Kind::automation && base::contains(without, switch_name);
}

std::vector<Gap> find_gaps(std::string_view type, std::string_view name, const json::Value& body) {
  Gaps gaps;
  const auto whole_item = [&](Kind kind, std::string_view switch_name = "") {
    gaps.push_back({kind, "", fmt::format("the {} '{}'", type, name), switch_name});
  };
  if (type == "object") find_in_object(name, body, gaps);
  if (type == "permission") find_in_permission_set(name, body, gaps);
  if (type == "object_extension") whole_item(Kind::restriction);
  if (type == "sharing_rule") whole_item(Kind::grant);
  if (type == "flow") whole_item(Kind::automation, "flows");
  if (type == "job") whole_item(Kind::automation, "jobs");
  if (type == "webhook") whole_item(Kind::automation, "webhooks");
  return gaps;
}

}  // namespace lockstep::model
