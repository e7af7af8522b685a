#include "model/platform/described_types.h"

namespace lockstep::model::capability_type {

ItemType describe() {
  return {
      .name = "capability",
      .plural = "capabilities",
      .label = "Capability",
      .domain = "security",
      .writes = Writes::artifact_only,
      .load_order = 12,
      .is_run = true,
  };
}

}  // namespace lockstep::model::capability_type
