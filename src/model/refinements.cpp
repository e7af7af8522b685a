#include "model/refinements.h"

#include <algorithm>

#include "base/text.h"
#include "model/datasource.h"
#include "model/schemas.h"
#include "model/setup_app.h"

namespace lockstep::model {
namespace {

constexpr std::string_view kCode = "custom";

void check_action(const Reader& action) {
  const bool is_script = !action.has("type") || action["type"].string() == "script";
  if (is_script && !action.has("body") && !action.has("target") && !action.has("operation")) {
    action.fail("body", kCode, "A script action needs a body, a target or an operation.");
  }
  if (!is_script && !action.has("target")) action.fail("target", kCode, "This type of action needs a target.");
  if (!is_script && action.has("body")) action.fail("body", kCode, "Only a script action runs a body.");
}

void check_dataset(const Reader& dataset) {
  const auto lacks_field = [](const json::Value& measure) {
    return measure["field"].is_null() && measure["derived"].is_null() && measure["aggregate"].string() != "count";
  };
  if (std::ranges::any_of(dataset["measures"].array(), lacks_field)) {
    dataset.fail("measures", kCode, "Every measure but a count or a derived one needs a field.");
  }
}

void check_report(const Reader& report) {
  if (report["type"].string() == "joined") {
    if (report["blocks"].array().empty()) report.fail("blocks", kCode, "A joined report needs blocks.");
  } else if (!report.has("dataset") || report["values"].array().empty()) {
    report.fail("dataset", kCode, "A report needs a dataset, and values to show from it.");
  }
}

void check_app(const Reader& app) {
  for (const json::Member& own : platform_apps()) {
    if (own.value["name"] == app["name"])
      app.fail("name", kCode, "The server has an app of this name. Choose another.");
  }
}

void check_view(const Reader& view) {
  const auto holds_a_view = [](const json::Member& m) {
    return base::has_word("viewKind config list form listViews formViews _isOverride", m.key);
  };
  if (std::ranges::none_of(view.members(), holds_a_view)) {
    view.fail("", kCode, "A view needs a viewKind and a config, or else list, form, listViews or formViews.");
  }
}

void check_datasource(const Reader& datasource, Issues& issues) {
  const Reader config = datasource.child("config");
  // Every member may read metadata, so it must hold no credentials.
  if (config.has("password") || has_password(config["url"].string())) {
    return config.fail(config.has("password") ? "password" : "url", kCode,
                       "A datasource item may not hold a password.");
  }
  const std::string& driver = datasource["driver"].string();
  check_schema("datasource." + driver, datasource["config"], "config", issues);
  if (issues.empty()) compile_datasource(datasource.members(), issues);
}

}  // namespace

void check_refinements(std::string_view type, const json::Value& body, Issues& issues) {
  const Reader definition(body, "", issues);
  if (type == "action") check_action(definition);
  if (type == "app") check_app(definition);
  if (type == "dataset") check_dataset(definition);
  if (type == "datasource") check_datasource(definition, issues);
  if (type == "report") check_report(definition);
  if (type == "view") check_view(definition);
}

}  // namespace lockstep::model
