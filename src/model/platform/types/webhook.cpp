#include "model/platform/described_types.h"
#include "model/platform/unsupported_parts.h"

namespace lockstep::model::webhook_type {
namespace {

void find_unsupported(std::string_view name, const json::Value& body, UnsupportedParts& parts) {
  parts.push_back(automation_unless_disabled(body["isActive"], "webhook", name, "webhooks"));
}

}  // namespace

ItemType describe() {
  return {
      .name = "webhook",
      .plural = "webhooks",
      .label = "Webhook",
      .domain = "automation",
      .writes = Writes::artifact_only,
      .load_order = 80,
      .author_keys = "url headers secret",
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::webhook_type
