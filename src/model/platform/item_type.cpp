#include "model/platform/item_type.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace lockstep::model {
namespace {

constexpr auto kItemTypes = std::to_array<ItemType>({
    {"datasource", "datasources", "Datasource", "system", Writes::per_environment, 5},
    {"external_catalog", "externalCatalogs", "External Catalog", "system", Writes::per_environment, 6},
    {"object", "objects", "Object", "data", Writes::per_environment, 10},
    {"object_extension", "objectExtensions", "Object Extension", "data", Writes::artifact_only, 11},
    {"capability", "capabilities", "Capability", "security", Writes::artifact_only, 12},
    {"permission", "permissions", "Permission Set", "security", Writes::per_environment, 15},
    {"position", "positions", "Position", "security", Writes::per_environment, 15},
    {"sharing_rule", "sharingRules", "Sharing Rule", "security", Writes::artifact_only, 16},
    {"field", "fields", "Field", "data", Writes::artifact_only, 20},
    {"hook", "hooks", "Hook", "data", Writes::per_environment, 30},
    {"action", "actions", "Action", "ui", Writes::per_environment, 50},
    {"page", "pages", "Page", "ui", Writes::per_environment, 50},
    {"view", "views", "View", "ui", Writes::per_organization, 50},
    {"dataset", "datasets", "Dataset", "ui", Writes::per_environment, 55},
    {"analytics_cube", "analyticsCubes", "Analytics Cube", "data", Writes::artifact_only, 55},
    {"dashboard", "dashboards", "Dashboard", "ui", Writes::per_organization, 60},
    {"report", "reports", "Report", "ui", Writes::per_organization, 60},
    {"app", "apps", "Application", "ui", Writes::per_environment, 70},
    {"flow", "flows", "Flow", "automation", Writes::per_environment, 80},
    {"job", "jobs", "Background Job", "automation", Writes::artifact_only, 80},
    {"webhook", "webhooks", "Webhook", "automation", Writes::artifact_only, 80},
    {"connector", "connectors", "Connector", "automation", Writes::artifact_only, 80},
    {"email_template", "emailTemplates", "Email Template", "system", Writes::per_organization, 85},
    {"tool", "tools", "AI Tool", "ai", Writes::per_environment, 85},
    {"skill", "skills", "AI Skill", "ai", Writes::per_environment, 88},
    {"agent", "agents", "AI Agent", "ai", Writes::artifact_only, 90},
    {"translation", "translations", "Translation", "system", Writes::per_organization, 90},
    {"api", "apis", "API Endpoint", "system", Writes::artifact_only, 92},
    {"seed", "seeds", "Seed Data", "data", Writes::per_environment, 95},
    {"mapping", "mappings", "Import Mapping", "data", Writes::per_environment, 96},
    {"book", "books", "Documentation Book", "system", Writes::per_environment, 99},
    {"doc", "docs", "Documentation", "system", Writes::per_environment, 99},
    {"data", "data", "Seed Set", "system", Writes::listing_only, 1000},
    {"package", "packages", "Package", "system", Writes::listing_only, 1000},
});

}  // namespace

std::span<const ItemType> item_types() { return kItemTypes; }

const ItemType* find_item_type(std::string_view name) {
  const auto* type =
      std::ranges::find_if(kItemTypes, [&](const ItemType& t) { return t.name == name || t.plural == name; });
  return type == kItemTypes.end() ? nullptr : type;
}

bool is_snake_case(std::string_view name) {
  return !name.empty() && base::is_lower(name.front()) &&
         std::ranges::all_of(name, [](char c) { return base::is_lower(c) || base::is_digit(c) || c == '_'; });
}

bool is_item_name(std::string_view name) {
  return name.size() <= 255 && std::ranges::all_of(base::split(name, '.'), is_snake_case);
}

}  // namespace lockstep::model
