#include "model/platform/described_types.h"

namespace lockstep::model::report_type {
namespace {

void check(const json::Value& body, Issues& issues) {
  const DefinitionReader report(body, "", issues);
  if (report["type"].string() == "joined") {
    if (report["blocks"].array().empty()) report.fail("blocks", "custom", "A joined report needs blocks.");
  } else if (!report.has("dataset") || report["values"].array().empty()) {
    report.fail("dataset", "custom", "A report needs a dataset, and values to show from it.");
  }
}

}  // namespace

ItemType describe() {
  return {
      .name = "report",
      .plural = "reports",
      .label = "Report",
      .domain = "ui",
      .writes = Writes::per_organization,
      .load_order = 60,
      .supports_versioning = true,
      .check = check,
  };
}

}  // namespace lockstep::model::report_type
