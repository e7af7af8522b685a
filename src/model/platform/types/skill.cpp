#include "model/platform/described_types.h"

namespace lockstep::model::skill_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::invoked, "AI skill", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "skill",
      .plural = "skills",
      .label = "AI Skill",
      .domain = "ai",
      .writes = Writes::per_environment,
      .load_order = 88,
      .supports_overlay = true,
      .named_under = "skills",
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::skill_type
