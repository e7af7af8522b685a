#include "model/platform/described_types.h"

namespace lockstep::model::seed_type {
namespace {

void find_unsupported(std::string_view name, const json::Value&, UnsupportedParts& parts) {
  parts.emplace_back(Unsupported::Kind::unused, "seed", name);
}

}  // namespace

ItemType describe() {
  return {
      .name = "seed",
      .plural = "seeds",
      .label = "Seed Data",
      .domain = "data",
      .writes = Writes::per_environment,
      .load_order = 95,
      .supports_versioning = true,
      .author_keys = "records",
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::seed_type
