#include "model/platform/setup_app.h"

#include "json/parse.h"

namespace lockstep::model {
namespace {

const json::Value& metadata() {
  static const json::Value kMetadata = json::parse(setup_app_text());
  return kMetadata;
}

json::Value merged(json::Value base, const json::Value& more) {
  if (!base.is_object() || !more.is_object()) return more;
  for (const auto& [key, value] : more.object()) base.edit_object().set(key, merged(base[key], value));
  return base;
}

}  // namespace

const json::Object& platform_apps() { return metadata()["apps"].object(); }

json::Value with_setup_presentation(json::Value object) {
  object = merged(std::move(object), metadata()["everyObject"]);
  const json::Value& presentation = metadata()["objects"][object["name"].string()];
  return presentation.is_null() ? std::move(object) : merged(std::move(object), presentation);
}

}  // namespace lockstep::model
