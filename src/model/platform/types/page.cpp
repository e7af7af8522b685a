#include "model/platform/described_types.h"

namespace lockstep::model::page_type {

ItemType describe() {
  return {
      .name = "page",
      .plural = "pages",
      .label = "Page",
      .domain = "ui",
      .writes = Writes::per_environment,
      .load_order = 50,
      .supports_overlay = true,
      .supports_versioning = true,
      .named_under = "homePage",
  };
}

}  // namespace lockstep::model::page_type
