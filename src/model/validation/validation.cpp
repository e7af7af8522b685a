#include "model/validation/validation.h"

#include <fmt/core.h>

#include "model/platform/item_type.h"
#include "model/validation/schemas.h"

namespace lockstep::model {

Issues validate_item(std::string_view type, std::string_view name, const json::Value& body) {
  if (!body.is_object()) return {{"", "invalid_type", "Expected an object."}};
  if (!json::is_storable(body)) return {{"", "custom", "The item holds a NUL character."}};

  const ItemType& described = item_type(type);
  Issues issues;
  if (described.check_shape != nullptr) {
    described.check_shape(body, issues);
  } else {
    check_schema(type, body, "", issues);
  }
  if (body["name"].is_string() && body["name"].string() != name)
    issues.push_back({"name", "custom", fmt::format("The name in the body must be '{}'.", name)});
  if (issues.empty() && described.check != nullptr) described.check(body, issues);
  return issues;
}

}  // namespace lockstep::model
