#include "model/validation.h"

#include <fmt/core.h>

#include "model/object.h"
#include "model/permission_set.h"
#include "model/schemas.h"

namespace lockstep::model {
namespace {

bool has_password(std::string_view url) {
  const std::size_t start = url.find("://");
  const std::size_t at = url.rfind('@');
  const bool in_authority =
      start != std::string_view::npos && at != std::string_view::npos && url.find(':', start + 3) < at;
  return in_authority || base::lower(url).find("password=") != std::string::npos;
}

// Every member may read metadata, so it must hold no credentials.
void check_datasource(const Reader& definition, Issues& issues) {
  const Reader config = definition.child("config");
  if (config.has("password") || has_password(config["url"].string())) {
    return config.fail(config.has("password") ? "password" : "url", "custom",
                       "A datasource item may not hold a password.");
  }
  check_schema("datasource." + definition["driver"].string(), definition["config"], "config", issues);
}

}  // namespace

Issues validate_item(std::string_view type, std::string_view name, const json::Value& body) {
  if (!body.is_object()) return {{"", "invalid_type", "Expected an object."}};
  if (!json::is_storable(body)) return {{"", "custom", "The item holds a NUL character."}};

  Issues issues;
  const bool is_container = type == "view" && body["viewKind"].is_null() && body["config"].is_null();
  check_schema(is_container ? "view.container" : type, body, "", issues);
  const Reader definition(body, "", issues);
  if (body["name"].is_string() && body["name"].string() != name) {
    definition.fail("name", "custom", fmt::format("The name in the body must be '{}'.", name));
  }
  if (!issues.empty()) return issues;

  // What no schema says.
  if (type == "object") compile_object(body, issues);
  if (type == "permission") compile_permission_set(body, issues);
  if (type == "datasource") check_datasource(definition, issues);
  return issues;
}

}  // namespace lockstep::model
