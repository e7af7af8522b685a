#include "model/validation.h"

#include <fmt/core.h>

#include "model/object.h"
#include "model/permission_set.h"

namespace lockstep::model {
namespace {

// Every member may read metadata, so it must hold no credentials.
void check_datasource(const Reader& definition) {
  definition.require("driver");
  const Reader config = definition.child("config");
  const std::string url = config.text("url");
  const std::size_t start = url.find("://");
  const std::string authority = start == std::string::npos ? "" : url.substr(start + 3, url.rfind('@') - start - 3);
  const bool url_has_password = (url.find('@') != std::string::npos && authority.find(':') != std::string::npos) ||
                                url.find("password=") != std::string::npos;
  if (config.has("password") || url_has_password) {
    config.fail(url_has_password ? "url" : "password", "custom", "A datasource item may not hold a password.");
  }
}

}  // namespace

Issues validate_item(std::string_view type, std::string_view name, const json::Value& body) {
  Issues issues;
  if (!body.is_object()) return {{"", "invalid_type", "Expected an object."}};
  if (!json::is_storable(body)) return {{"", "custom", "The item holds a NUL character."}};

  const Reader definition(body, "", issues);
  if (definition.has("name") && definition["name"].string() != name) {
    definition.fail("name", "custom", fmt::format("The name in the body must be '{}'.", name));
  }
  definition.one_of("_lock", "none no-overlay no-delete full");
  if (type == "object") compile_object(body, issues);
  if (type == "datasource") check_datasource(definition);
  if (type == "permission") {
    definition.require("name");
    definition.require("objects");
    compile_permission_set(body, issues);
  }
  if (type == "position") {
    definition.allow_only("name label description delegatable protection _lock _lockReason _lockSource _lockDocsUrl");
    definition.require("name");
    definition.require("label");
    definition.text("label");
  }
  return issues;
}

}  // namespace lockstep::model
