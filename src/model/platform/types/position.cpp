#include "model/platform/described_types.h"

namespace lockstep::model::position_type {

ItemType describe() {
  return {
      .name = "position",
      .plural = "positions",
      .label = "Position",
      .domain = "security",
      .writes = Writes::per_environment,
      .load_order = 15,
      .supports_overlay = true,
      .is_run = true,
      .named_under = "positions",
  };
}

}  // namespace lockstep::model::position_type
