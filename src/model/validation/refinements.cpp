#include "model/validation/refinements.h"

#include <algorithm>

#include "base/text.h"
#include "model/objects/datasource.h"
#include "model/platform/setup_app.h"
#include "model/validation/schemas.h"

namespace lockstep::model {
namespace {

constexpr std::string_view kRefinementCode = "custom";

void check_action(const DefinitionReader& action) {
  const bool is_script = !action.has("type") || action["type"].string() == "script";
  if (is_script && !action.has("body") && !action.has("target") && !action.has("operation")) {
    action.fail("body", kRefinementCode, "A script action needs a body, a target or an operation.");
  }
  if (!is_script && !action.has("target"))
    action.fail("target", kRefinementCode, "This type of action needs a target.");
  if (!is_script && action.has("body")) action.fail("body", kRefinementCode, "Only a script action runs a body.");
}

void check_dataset(const DefinitionReader& dataset) {
  const auto lacks_field = [](const json::Value& measure) {
    return measure["field"].is_null() && measure["derived"].is_null() && measure["aggregate"].string() != "count";
  };
  if (std::ranges::any_of(dataset["measures"].array(), lacks_field)) {
    dataset.fail("measures", kRefinementCode, "Every measure but a count or a derived one needs a field.");
  }
}

void check_report(const DefinitionReader& report) {
  if (report["type"].string() == "joined") {
    if (report["blocks"].array().empty()) report.fail("blocks", kRefinementCode, "A joined report needs blocks.");
  } else if (!report.has("dataset") || report["values"].array().empty()) {
    report.fail("dataset", kRefinementCode, "A report needs a dataset, and values to show from it.");
  }
}

void check_app(const DefinitionReader& app) {
  for (const json::Member& own : platform_apps()) {
    if (own.value["name"] == app["name"])
      app.fail("name", kRefinementCode, "The server has an app of this name. Choose another.");
  }
}

void check_view(const DefinitionReader& view) {
  const auto holds_a_view = [](const json::Member& m) {
    return base::has_word("viewKind config list form listViews formViews _isOverride", m.key);
  };
  if (std::ranges::none_of(view.members(), holds_a_view)) {
    view.fail("", kRefinementCode, "A view needs a viewKind and a config, or else list, form, listViews or formViews.");
  }
}

void check_datasource(const DefinitionReader& datasource, Issues& issues) {
  const DefinitionReader config = datasource.child("config");
  // Every member may read metadata, so it must hold no credentials.
  if (config.has("password") || has_password(config["url"].string())) {
    return config.fail(config.has("password") ? "password" : "url", kRefinementCode,
                       "A datasource item may not hold a password.");
  }
  const std::string& driver = datasource["driver"].string();
  check_schema("datasource." + driver, datasource["config"], "config", issues);
  if (issues.empty()) compile_datasource(datasource.members(), issues);
}

}  // namespace

void check_refinements(std::string_view type, const json::Value& body, Issues& issues) {
  const DefinitionReader definition(body, "", issues);
  if (type == "action") check_action(definition);
  if (type == "app") check_app(definition);
  if (type == "dataset") check_dataset(definition);
  if (type == "datasource") check_datasource(definition, issues);
  if (type == "report") check_report(definition);
  if (type == "view") check_view(definition);
}

}  // namespace lockstep::model
