#include <algorithm>

#include "base/text.h"
#include "model/platform/item_type.h"

namespace lockstep::model::flow_type {
namespace {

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
  if (base::has_word("obsolete invalid", body["status"].string()))
    return {Unsupported::Kind::unused, "disabled flow", name};
  if (has_approval(body["nodes"])) return {Unsupported::Kind::restriction, "approval in the flow", name, "nodes"};
  const bool fires = base::has_word("record_change schedule", body["type"].string()) ||
                     std::ranges::any_of(body["nodes"].array(), is_trigger);
  return fires ? Unsupported(Unsupported::Kind::automation, "flow", name, "", "flows")
               : Unsupported(Unsupported::Kind::invoked, "flow", name);
}

void find_unsupported(std::string_view name, const json::Value& body, UnsupportedParts& parts) {
  parts.push_back(unsupported_flow(name, body));
}

}  // namespace

ItemType describe() {
  return {
      .name = "flow",
      .plural = "flows",
      .label = "Flow",
      .domain = "automation",
      .writes = Writes::per_environment,
      .load_order = 80,
      .supports_versioning = true,
      .is_execution_pinned = true,
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::flow_type
