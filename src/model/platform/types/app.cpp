#include "model/platform/described_types.h"
#include "model/platform/item_texts.h"
#include "model/platform/setup_app.h"

namespace lockstep::model::app_type {
namespace {

void check(const json::Value& body, Issues& issues) {
  const DefinitionReader app(body, "", issues);
  for (const json::Member& own : platform_apps()) {
    if (own.value["name"] == app["name"])
      app.fail("name", "custom", "The server has an app of this name. Choose another.");
  }
}

void translate_navigation(json::Object& parent, std::string_view key, const json::Value& texts) {
  edit_each(parent, key, [&](json::Object& entry) {
    copy_texts(entry, texts[entry["id"].string()], "label");
    translate_navigation(entry, "children", texts);
  });
}

void translate(json::Object& body, const json::Value& bundle) {
  const json::Value& texts = bundle["apps"][body["name"].string()];
  copy_texts(body, texts, "label description");
  translate_navigation(body, "navigation", texts["navigation"]);
}

}  // namespace

ItemType describe() {
  return {
      .name = "app",
      .plural = "apps",
      .label = "Application",
      .domain = "ui",
      .writes = Writes::per_environment,
      .load_order = 70,
      .supports_overlay = true,
      .supports_versioning = true,
      .check = check,
      .translate = translate,
  };
}

}  // namespace lockstep::model::app_type
