#include "model/platform/described_types.h"

namespace lockstep::model::analytics_cube_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::invoked, "cube", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "analytics_cube",
      .plural = "analyticsCubes",
      .label = "Analytics Cube",
      .domain = "data",
      .writes = Writes::artifact_only,
      .load_order = 55,
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::analytics_cube_type
