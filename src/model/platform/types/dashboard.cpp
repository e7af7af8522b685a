#include "model/platform/described_types.h"
#include "model/platform/item_texts.h"

namespace lockstep::model::dashboard_type {
namespace {

void translate(json::Object& body, const json::Value& bundle) {
  copy_texts(body, bundle["dashboards"][body["name"].string()], "label description");
}

}  // namespace

ItemType describe() {
  return {
      .name = "dashboard",
      .plural = "dashboards",
      .label = "Dashboard",
      .domain = "ui",
      .writes = Writes::per_organization,
      .load_order = 60,
      .supports_versioning = true,
      .translate = translate,
  };
}

}  // namespace lockstep::model::dashboard_type
