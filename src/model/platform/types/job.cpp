#include "model/platform/item_type.h"
#include "model/platform/unsupported_parts.h"

namespace lockstep::model::job_type {
namespace {

void find_unsupported(std::string_view name, const json::Value& body, UnsupportedParts& parts) {
  parts.push_back(automation_unless_disabled(body["enabled"], "job", name, "jobs"));
}

}  // namespace

ItemType describe() {
  return {
      .name = "job",
      .plural = "jobs",
      .label = "Background Job",
      .domain = "automation",
      .writes = Writes::artifact_only,
      .load_order = 80,
      .find_unsupported = find_unsupported,
  };
}

}  // namespace lockstep::model::job_type
