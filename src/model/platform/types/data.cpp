#include "model/platform/described_types.h"

namespace lockstep::model::data_type {

ItemType describe() {
  return {
      .name = "data",
      .plural = "data",
      .label = "Seed Set",
      .domain = "system",
      .writes = Writes::listing_only,
      .load_order = 1000,
      .author_keys = "records",
  };
}

}  // namespace lockstep::model::data_type
