#include "model/platform/described_types.h"

namespace lockstep::model::mapping_type {

ItemType describe() {
  return {
      .name = "mapping",
      .plural = "mappings",
      .label = "Import Mapping",
      .domain = "data",
      .writes = Writes::per_environment,
      .load_order = 96,
      .supports_versioning = true,
      .is_run = true,
  };
}

}  // namespace lockstep::model::mapping_type
