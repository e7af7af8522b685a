#include "model/platform/described_types.h"

namespace lockstep::model::sharing_rule_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::grant, "sharing rule", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "sharing_rule",
      .plural = "sharingRules",
      .label = "Sharing Rule",
      .domain = "security",
      .writes = Writes::artifact_only,
      .load_order = 16,
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::sharing_rule_type
