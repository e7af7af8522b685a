#include "model/platform/described_types.h"

namespace lockstep::model::package_type {
namespace {

void compile(std::string_view, const json::Value& body, CompiledItem& item) {
  item.is_disabled = body["enabled"].is_false();
}

}  // namespace

ItemType describe() {
  return {
      .name = "package",
      .plural = "packages",
      .label = "Package",
      .domain = "system",
      .writes = Writes::listing_only,
      .load_order = 1000,
      .compile = compile,
  };
}

}  // namespace lockstep::model::package_type
