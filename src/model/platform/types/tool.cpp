#include "model/platform/described_types.h"

namespace lockstep::model::tool_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::invoked, "AI tool", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "tool",
      .plural = "tools",
      .label = "AI Tool",
      .domain = "ai",
      .writes = Writes::per_environment,
      .load_order = 85,
      .supports_overlay = true,
      .named_under = "tools",
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::tool_type
