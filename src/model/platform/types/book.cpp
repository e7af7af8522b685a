#include "model/platform/described_types.h"

namespace lockstep::model::book_type {

ItemType describe() {
  return {
      .name = "book",
      .plural = "books",
      .label = "Documentation Book",
      .domain = "system",
      .writes = Writes::per_environment,
      .load_order = 99,
      .supports_overlay = true,
  };
}

}  // namespace lockstep::model::book_type
