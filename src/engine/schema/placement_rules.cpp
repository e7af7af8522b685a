#include "engine/schema/placement_rules.h"

#include <fmt/core.h>

#include "model/objects/placement.h"

namespace lockstep::engine {

json::Value datasource_body(const catalog::Catalog& catalog, std::string_view name) {
  const catalog::LiveItem* item = catalog.item("datasource", name);
  return item != nullptr && item->effective() != nullptr ? item->effective()->body() : json::Value();
}

std::optional<model::Issue> fault_in_placement(const model::ObjectSchema& object, const json::Value& body,
                                               model::Datasource& definition) {
  const std::string& name = model::datasource_of(object);
  if (body["name"].string() != name) {
    return model::Issue{"datasource", "custom", fmt::format("There is no datasource '{}'.", name)};
  }
  model::Issues issues;
  definition = model::compile_datasource(body, issues);
  if (issues.empty()) return model::fault_in_binding(object, definition);
  return model::Issue{"datasource", "custom",
                      fmt::format("The datasource '{}' is invalid. {}", name, model::summarize(issues))};
}

std::optional<model::Issue> fault_in_links(const model::ObjectSchema& object, plan::FindObject find) {
  for (const model::FieldSchema& field : object.fields) {
    if (!field.summary && field.type->name != "master_detail") continue;
    const model::ObjectSchema* other = find(field.summary ? field.summary->object : field.reference);
    if (other == nullptr) continue;
    const std::string what = fmt::format("The {} '{}.{}'", field.type->name, object.name, field.name);
    if (model::datasource_of(*other) != model::datasource_of(object)) {
      return model::Issue{"fields." + field.name, "cross_datasource",
                          fmt::format("{} would need a transaction over two databases: it is in {}, and '{}' is in {}.",
                                      what, model::describe_database(model::datasource_of(object)), other->name,
                                      model::describe_database(model::datasource_of(*other)))};
    }
    if (field.summary && model::external_table(*other) != nullptr) {
      return model::Issue{
          "fields." + field.name, "cross_datasource",
          fmt::format("{} would miss what others write to the external table '{}'.", what, other->name)};
    }
  }
  return std::nullopt;
}

bool is_foreign_to(const model::ObjectSchema& other, const model::ObjectSchema& written) {
  return model::datasource_of(other) != model::datasource_of(written) || model::external_table(other) != nullptr;
}

}  // namespace lockstep::engine
