#include "model/platform/described_types.h"

namespace lockstep::model::connector_type {
namespace {

void find_unsupported(std::string_view name, const json::Value& body, UnsupportedParts& parts) {
  const bool fires = is_set(body["triggers"]) || is_set(body["webhooks"]) || is_set(body["syncConfig"]["schedule"]) ||
                     is_set(body["syncConfig"]["realtimeSync"]);
  if (fires && !body["enabled"].is_false()) {
    parts.emplace_back(Unsupported::Kind::automation, "connector", name, "", "connectors");
  } else {
    parts.emplace_back(Unsupported::Kind::unused, "connector", name);
  }
}

}  // namespace

ItemType describe() {
  return {
      .name = "connector",
      .plural = "connectors",
      .label = "Connector",
      .domain = "automation",
      .writes = Writes::artifact_only,
      .load_order = 80,
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::connector_type
