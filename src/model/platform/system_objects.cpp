#include "model/platform/system_objects.h"

#include "json/parse.h"

namespace lockstep::model {

json::Value SystemObject::body() const {
  json::Value parsed = json::parse(definition);
  parsed.edit_object().set("isSystem", true);
  return parsed;
}

const SystemObjects& system_objects() {
  static const SystemObjects kObjects = describe_system_objects();
  return kObjects;
}

}  // namespace lockstep::model
