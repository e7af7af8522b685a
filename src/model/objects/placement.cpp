#include "model/objects/placement.h"

#include <fmt/core.h>

#include "model/objects/object_logic.h"

namespace lockstep::model {
namespace {

ExternalTable read_external(const DefinitionReader& definition, const ObjectSchema& object) {
  const DefinitionReader external = definition.child("external");
  ExternalTable table{.schema = external.text("remoteSchema"),
                      .name = external.has("remoteName") ? external.text("remoteName") : object.name,
                      .is_writable = external.flag("writable"),
                      .has_integer_key = definition["fields"]["id"]["type"].string() == "number"};
  if (table.name.empty()) external.fail("remoteName", "custom", "It may not be empty.");
  const DefinitionReader map = external.child("columnMap");
  for (const json::Member& column : map.members()) {
    const FieldSchema* field = object.find(map.text(column.key));
    if (column.key.empty() || field == nullptr || !field->is_stored()) {
      map.fail(column.key, "custom", "It must map a column to a stored field of the object.");
    } else if (!table.columns.emplace(field->name, column.key).second) {
      map.fail(column.key, "custom", fmt::format("Another column is mapped to '{}'.", field->name));
    }
  }
  for (const FieldSchema& field : object.fields) {
    if (field.type->family != Family::summary && field.type->family != Family::autonumber) continue;
    definition.fail(fmt::format("fields.{}.type", field.name), "custom",
                    fmt::format("The server cannot keep a {} field in an external table.", field.type->name));
  }
  return table;
}

}  // namespace

const std::string& ExternalTable::column_of(const FieldSchema& field) const {
  const auto mapped = columns.find(field.name);
  return mapped != columns.end() ? mapped->second : field.name;
}

const Placement& placement_of(const ObjectSchema& object) {
  static const Placement kMain;
  return object.logic ? object.logic->placement : kMain;
}

const ExternalTable* external_table(const ObjectSchema& object) {
  const std::optional<ExternalTable>& table = placement_of(object).external;
  return table ? &*table : nullptr;
}

std::string describe_database(const std::string& datasource) {
  return datasource.empty() ? "the main database" : fmt::format("the datasource '{}'", datasource);
}

std::string datasource_in(const json::Value& definition) {
  const std::string& name = definition["datasource"].string();
  return name == "default" ? "" : name;
}

Placement compile_placement(const DefinitionReader& definition, const ObjectSchema& object) {
  Placement placement{definition.text("datasource")};
  if (placement.datasource == "default") placement.datasource.clear();
  if (!definition.has("external")) return placement;
  placement.external = read_external(definition, object);
  if (placement.datasource.empty()) {
    definition.fail("external", "custom", "An external table needs a datasource other than the main database.");
  }
  return placement;
}

}  // namespace lockstep::model
