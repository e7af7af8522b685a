#include "model/objects/datasource.h"

#include "model/platform/item_type.h"
#include "model/validation/schemas.h"

namespace lockstep::model::datasource_type {
namespace {

void check(const json::Value& body, Issues& issues) {
  const DefinitionReader datasource(body, "", issues);
  const DefinitionReader config = datasource.child("config");
  // Every member may read metadata, so it must hold no credentials.
  if (config.has("password") || has_password(config["url"].string())) {
    return config.fail(config.has("password") ? "password" : "url", "custom",
                       "A datasource item may not hold a password.");
  }
  const std::string& driver = datasource["driver"].string();
  check_schema("datasource." + driver, datasource["config"], "config", issues);
  if (issues.empty()) compile_datasource(datasource.members(), issues);
}

void find_unsupported(std::string_view name, const json::Value& body, UnsupportedParts& parts) {
  if (is_set(body["external"]["validation"]["checkIntervalMs"]))
    parts.emplace_back(Unsupported::Kind::unused, "checkIntervalMs of the datasource", name, "external.validation");
}

// A body that was written by hand may hold what a save would refuse.
void redact(json::Object& body) { redact_credentials(body); }

}  // namespace

ItemType describe() {
  return {
      .name = "datasource",
      .plural = "datasources",
      .label = "Datasource",
      .domain = "system",
      .writes = Writes::per_environment,
      .load_order = 5,
      .check = check,
      .find_unsupported = find_unsupported,
      .redact = redact,
  };
}

}  // namespace lockstep::model::datasource_type
