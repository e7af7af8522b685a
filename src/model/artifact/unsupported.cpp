#include "model/artifact/unsupported.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/text.h"
#include "model/access/permission_set.h"
#include "model/automation/script.h"
#include "model/objects/placement.h"

namespace lockstep::model {
namespace {

using Kind = Unsupported::Kind;

void find_in_fields(std::string_view object, const json::Value& fields, UnsupportedParts& unsupported) {
  for (const auto& [name, field] : fields.object()) {
    for (const char* key : {"requiredPermissions", "maskingRule", "internal", "valueDomain"}) {
      if (!is_set(field[key])) continue;
      unsupported.emplace_back(Kind::restriction, fmt::format("{} of the field", key),
                               fmt::format("{}.{}", object, name), fmt::format("fields.{}.{}", name, key));
    }
  }
}

void find_in_action(std::string_view object, const json::Value& action, UnsupportedParts& unsupported) {
  const std::string name = fmt::format("{}/{}", object.empty() ? "global" : object, action["name"].string());
  const std::string& type = action["type"].string();
  if (type == "flow") unsupported.emplace_back(Kind::invoked, "flow action", name);
  if ((type.empty() || type == "script") && !source_in(action["body"], true) && action["operation"].is_null())
    unsupported.emplace_back(Kind::invoked, "action without a js body", name);
}

void find_in_object(std::string_view name, const json::Value& body, UnsupportedParts& unsupported) {
  find_in_fields(name, body["fields"], unsupported);
  const auto add_if = [&](bool present, Kind kind, const char* key, std::string_view switch_name = "") {
    if (present) unsupported.emplace_back(kind, fmt::format("{} of the object", key), name, key, switch_name);
  };
  add_if(body["access"]["default"].string() == "private", Kind::restriction, "access");
  add_if(is_set(body["tenancy"]["tenantField"]), Kind::restriction, "tenancy");
  add_if(base::has_word("engine-owned append-only better-auth", body["managedBy"].string()), Kind::restriction,
         "managedBy");
  if (!datasource_in(body).empty() && (is_set(body["enable"]["feeds"]) || is_set(body["enable"]["activities"])))
    unsupported.emplace_back(Kind::unused, "feed, in another datasource, of the object", name, "enable");
  add_if(body["lifecycle"].object().size() > 1, Kind::automation, "lifecycle", "lifecycle");
  add_if(is_set(body["activityMilestones"]), Kind::unused, "activityMilestones");
  add_if(is_set(body["publicSharing"]["enabled"]), Kind::grant, "publicSharing");
  for (const json::Value& action : body["actions"].array()) find_in_action(name, action, unsupported);
}

void find_in_extension(const json::Value& body, UnsupportedParts& unsupported) {
  const std::string& target = body["extend"].string();
  find_in_fields(target, body["fields"], unsupported);
  if (!target.starts_with("sys_")) return;
  const auto is_demanding = [](const json::Member& field) {
    return std::ranges::any_of(base::split("required requiredWhen readonly readonlyWhen unique", ' '),
                               [&](std::string_view key) { return is_set(field.value[key]); });
  };
  const bool restricts = is_set(body["validations"]) || is_set(body["indexes"]) ||
                         std::ranges::any_of(body["fields"].object(), is_demanding);
  unsupported.emplace_back(restricts ? Kind::restriction : Kind::unused, "extension of the system object", target);
}

void find_in_permission_set(std::string_view name, const json::Value& body, UnsupportedParts& unsupported) {
  if (is_set(body["adminScope"]))
    unsupported.emplace_back(Kind::grant, "adminScope of the permission set", name, "adminScope");
  if (body["isDefault"].is_true() && !is_for_everyone(body))
    unsupported.emplace_back(Kind::grant, "isDefault of the privileged permission set", name, "isDefault");
  for (const auto& [object, rights] : body["objects"].object()) {
    const auto is_other_than = [](const json::Value& scope, std::string_view built) {
      return is_set(scope) && !base::has_word(built, scope.string());
    };
    if (is_other_than(rights["readScope"], "own org") || is_other_than(rights["writeScope"], "own")) {
      unsupported.emplace_back(Kind::grant, fmt::format("scope on {} of the permission set", object), name,
                               "objects." + object);
    }
  }
}

// A hook that can fail a write may be there to refuse some.
void find_in_hook(std::string_view name, const json::Value& body, UnsupportedParts& unsupported) {
  if (source_in(body["body"], false)) return;
  const auto is_after = [](const json::Value& event) { return event.string().starts_with("after"); };
  const bool cannot_refuse = body["onError"].string() == "log" ||
                             (body["async"].is_true() && std::ranges::all_of(body["events"].array(), is_after));
  unsupported.emplace_back(cannot_refuse ? Kind::automation : Kind::restriction, "hook without a js body", name, "body",
                           cannot_refuse ? "hooks" : "");
}

// Loops and branches hold nodes of their own.
bool has_approval(const json::Value& value) {
  return (value["type"].string() == "approval" && value["id"].is_string()) ||
         std::ranges::any_of(value.array(), has_approval) ||
         std::ranges::any_of(value.object(), has_approval, &json::Member::value);
}

bool is_trigger(const json::Value& node) {
  const json::Value& config = node["config"];
  const bool has_event = is_set(config["triggerType"]) && !base::has_word("api manual", config["triggerType"].string());
  return node["type"].string() == "start" &&
         (has_event || !config["schedule"].is_null() || !config["timeRelative"].is_null());
}

// A draft flow is armed like an active one.
Unsupported unsupported_flow(std::string_view name, const json::Value& body) {
  if (base::has_word("obsolete invalid", body["status"].string())) return {Kind::unused, "disabled flow", name};
  if (has_approval(body["nodes"])) return {Kind::restriction, "approval in the flow", name, "nodes"};
  const bool fires = base::has_word("record_change schedule", body["type"].string()) ||
                     std::ranges::any_of(body["nodes"].array(), is_trigger);
  return fires ? Unsupported(Kind::automation, "flow", name, "", "flows") : Unsupported(Kind::invoked, "flow", name);
}

Unsupported unsupported_connector(std::string_view name, const json::Value& body) {
  const bool fires = is_set(body["triggers"]) || is_set(body["webhooks"]) || is_set(body["syncConfig"]["schedule"]) ||
                     is_set(body["syncConfig"]["realtimeSync"]);
  return fires && !body["enabled"].is_false() ? Unsupported(Kind::automation, "connector", name, "", "connectors")
                                              : Unsupported(Kind::unused, "connector", name);
}

Unsupported unless_disabled(const json::Value& enabled, const std::string& noun, std::string_view name,
                            std::string_view switch_name) {
  return enabled.is_false() ? Unsupported(Kind::unused, "disabled " + noun, name)
                            : Unsupported(Kind::automation, noun, name, "", switch_name);
}

std::string_view verb_for(Kind kind) {
  if (kind == Kind::restriction) return "does not support";
  if (kind == Kind::automation) return "does not run";
  if (kind == Kind::invoked) return "answers 501 for";
  return kind == Kind::grant ? "grants nothing through" : "ignores";
}

}  // namespace

Unsupported::Unsupported(Kind of_kind, std::string its_noun, std::string_view its_name, std::string at,
                         std::string_view word)
    : kind(of_kind),
      noun(std::move(its_noun)),
      name(its_name),
      what(fmt::format("the {} '{}'", noun, name)),
      path(std::move(at)),
      switch_name(word) {}

bool Unsupported::is_waived(const std::vector<std::string>& without) const {
  return kind == Kind::invoked || kind == Kind::unused ||
         (kind == Kind::automation && base::contains(without, switch_name));
}

UnsupportedParts find_unsupported(std::string_view type, std::string_view name, const json::Value& body) {
  UnsupportedParts unsupported;
  if (type == "object") find_in_object(name, body, unsupported);
  if (type == "object_extension") find_in_extension(body, unsupported);
  if (type == "permission") find_in_permission_set(name, body, unsupported);
  if (type == "hook") find_in_hook(name, body, unsupported);
  if (type == "action") find_in_action(body["objectName"].string(), body, unsupported);
  if (type == "flow") unsupported.push_back(unsupported_flow(name, body));
  if (type == "connector") unsupported.push_back(unsupported_connector(name, body));
  if (type == "job") unsupported.push_back(unless_disabled(body["enabled"], "job", name, "jobs"));
  if (type == "webhook") unsupported.push_back(unless_disabled(body["isActive"], "webhook", name, "webhooks"));
  if (type == "sharing_rule") unsupported.emplace_back(Kind::grant, "sharing rule", name);
  if (type == "view" && !public_slug(body).empty())
    unsupported.emplace_back(Kind::invoked, "anonymous form", public_slug(body));
  if (type == "api") unsupported.emplace_back(Kind::invoked, "endpoint", name);
  if (type == "analytics_cube") unsupported.emplace_back(Kind::invoked, "cube", name);
  if (base::has_word("agent tool skill", type))
    unsupported.emplace_back(Kind::invoked, fmt::format("AI {}", type), name);
  if (type == "email_template") unsupported.emplace_back(Kind::unused, "e-mail template", name);
  if (type == "seed") unsupported.emplace_back(Kind::unused, "seed", name);
  if (type == "datasource" && is_set(body["external"]["validation"]["checkIntervalMs"]))
    unsupported.emplace_back(Kind::unused, "checkIntervalMs of the datasource", name, "external.validation");
  return unsupported;
}

std::vector<std::string> describe(const UnsupportedParts& unsupported) {
  std::map<Kind, std::vector<std::string_view>> by_kind;
  for (const Unsupported& part : unsupported) {
    if (!base::contains(by_kind[part.kind], part.what)) by_kind[part.kind].emplace_back(part.what);
  }
  std::vector<std::string> lines;
  lines.reserve(by_kind.size());
  for (const auto& [kind, whats] : by_kind)
    lines.push_back(fmt::format("this version of Lockstep {} {}", verb_for(kind), base::join(whats, ", ")));
  return lines;
}

bool is_set(const json::Value& value) {
  if (value.is_array()) return !value.array().empty();
  if (value.is_object()) return !value.object().empty();
  return !value.is_null() && !value.is_false();
}

std::string public_slug(const json::Value& view) {
  const json::Value& sharing = view["config"]["sharing"];
  const std::string& link = sharing["publicLink"].string();
  return sharing["allowAnonymous"].is_true() ? link.substr(link.rfind('/') + 1) : "";
}

}  // namespace lockstep::model
