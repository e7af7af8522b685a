#include "model/platform/described_types.h"

namespace lockstep::model::agent_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::invoked, "AI agent", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "agent",
      .plural = "agents",
      .label = "AI Agent",
      .domain = "ai",
      .writes = Writes::artifact_only,
      .load_order = 90,
      .supports_versioning = true,
      .is_execution_pinned = true,
      .named_under = "defaultAgent",
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::agent_type
