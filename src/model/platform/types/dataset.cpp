#include <algorithm>

#include "model/platform/item_type.h"

namespace lockstep::model::dataset_type {
namespace {

void check(const json::Value& body, Issues& issues) {
  const DefinitionReader dataset(body, "", issues);
  const auto lacks_field = [](const json::Value& measure) {
    return measure["field"].is_null() && measure["derived"].is_null() && measure["aggregate"].string() != "count";
  };
  if (std::ranges::any_of(dataset["measures"].array(), lacks_field)) {
    dataset.fail("measures", "custom", "Every measure but a count or a derived one needs a field.");
  }
}

}  // namespace

ItemType describe() {
  return {
      .name = "dataset",
      .plural = "datasets",
      .label = "Dataset",
      .domain = "ui",
      .writes = Writes::per_environment,
      .load_order = 55,
      .supports_overlay = true,
      .supports_versioning = true,
      .is_run = true,
      .check = check,
  };
}

}  // namespace lockstep::model::dataset_type
