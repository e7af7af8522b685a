#include "model/objects/datasource.h"

#include "base/text.h"
#include "model/platform/described_types.h"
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

void find_mistakes(const json::Value& body, ObjectLookup, ObjectList, Issues& issues) {
  const auto refuse_if = [&](bool is_asked, const char* path, const char* why) {
    if (is_asked) issues.push_back({path, "not-built", why, true});
  };
  const bool is_sqlite = body["driver"].string() == "sqlite";
  refuse_if(is_sqlite && !body["pool"].object().empty(), "pool", "A SQLite datasource has no pool.");
  refuse_if(is_sqlite && is_set(body["ssl"]["enabled"]), "ssl", "A SQLite datasource has no connection to encrypt.");
  const std::int64_t wait = body["pool"]["connectionTimeoutMillis"].integer().value_or(2000);
  refuse_if(!is_sqlite && wait != 2000 && wait != 3000, "pool.connectionTimeoutMillis", "It must be 2000 or 3000.");
  refuse_if(body["autoConnect"].is_true(), "autoConnect", "Connecting at boot is not supported.");
  const json::Value& validation = body["external"]["validation"];
  refuse_if(validation.is_object() && !validation["checkOnBoot"].is_false(), "external.validation.checkOnBoot",
            "Tables are not checked at boot. Set it to false, or leave `validation` out.");
  refuse_if(is_set(validation["checkIntervalMs"]), "external.validation.checkIntervalMs",
            "Tables are not checked in the background.");
  refuse_if(base::has_word("warn ignore", validation["onMismatch"].string()), "external.validation.onMismatch",
            "A request to a table that does not match always fails.");
}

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
      .find_mistakes = find_mistakes,
      .find_unsupported = find_unsupported,
      .redact = redact,
  };
}

}  // namespace lockstep::model::datasource_type
