#include "model/platform/item_type.h"

#include <algorithm>

#include "base/text.h"
#include "model/platform/described_types.h"

namespace lockstep::model {

// Clients see this order, also among types of one load order.
std::span<const ItemType> item_types() {
  static const std::vector<ItemType> kTypes{
      datasource_type::describe(),
      {"external_catalog", "externalCatalogs", "External Catalog", "system", Writes::per_environment, 6},
      object_type::describe(),
      object_extension_type::describe(),
      capability_type::describe(),
      permission_type::describe(),
      position_type::describe(),
      sharing_rule_type::describe(),
      {"field", "fields", "Field", "data", Writes::artifact_only, 20},
      hook_type::describe(),
      action_type::describe(),
      page_type::describe(),
      view_type::describe(),
      dataset_type::describe(),
      analytics_cube_type::describe(),
      dashboard_type::describe(),
      report_type::describe(),
      app_type::describe(),
      flow_type::describe(),
      job_type::describe(),
      webhook_type::describe(),
      connector_type::describe(),
      email_template_type::describe(),
      tool_type::describe(),
      skill_type::describe(),
      agent_type::describe(),
      {"translation", "translations", "Translation", "system", Writes::per_organization, 90},
      api_type::describe(),
      seed_type::describe(),
      mapping_type::describe(),
      book_type::describe(),
      {"doc", "docs", "Documentation", "system", Writes::per_environment, 99},
      data_type::describe(),
      package_type::describe(),
  };
  return kTypes;
}

const ItemType* find_item_type(std::string_view name) {
  for (const ItemType& type : item_types()) {
    if (type.name == name || type.plural == name) return &type;
  }
  return nullptr;
}

const ItemType& item_type(std::string_view name) {
  static constexpr ItemType kUnknown{};
  static const ItemType kAppCode = app_code_type::describe();  // It is stored like an item, and is none to clients.
  if (name == kAppCode.name) return kAppCode;
  const ItemType* type = find_item_type(name);
  return type != nullptr && type->name == name ? *type : kUnknown;
}

bool is_snake_case(std::string_view name) {
  return !name.empty() && base::is_lower(name.front()) &&
         std::ranges::all_of(name, [](char c) { return base::is_lower(c) || base::is_digit(c) || c == '_'; });
}

bool is_item_name(std::string_view name) {
  return name.size() <= 255 && std::ranges::all_of(base::split(name, '.'), is_snake_case);
}

}  // namespace lockstep::model
