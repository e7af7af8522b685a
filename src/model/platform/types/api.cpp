#include "model/platform/described_types.h"

namespace lockstep::model::api_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::invoked, "endpoint", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "api",
      .plural = "apis",
      .label = "API Endpoint",
      .domain = "system",
      .writes = Writes::artifact_only,
      .load_order = 92,
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::api_type
