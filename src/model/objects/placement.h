#pragma once

#include <map>
#include <optional>
#include <string>

#include "model/objects/object.h"
#include "model/validation/issue.h"

// Which database holds an object's rows.
namespace lockstep::model {

// A table or a view that someone else keeps. Lockstep never alters it.
struct ExternalTable {
  std::string schema;  // Empty for the datasource's own.
  std::string name;
  std::map<std::string, std::string> columns;  // By field, where the names differ.
  bool is_writable = false;                    // Its datasource must allow that too.
  bool has_integer_key = false;                // The definition calls `id` a number. It is still served as text.

  const std::string& column_of(const FieldSchema& field) const;
};

struct Placement {
  std::string datasource;  // Empty for the main database.
  std::optional<ExternalTable> external;
};

const Placement& placement_of(const ObjectSchema& object);

inline const std::string& datasource_of(const ObjectSchema& object) { return placement_of(object).datasource; }

// Null for a table that Lockstep keeps.
const ExternalTable* external_table(const ObjectSchema& object);

// "the main database", or "the datasource 'x'".
std::string describe_database(const std::string& datasource);

// Empty unless the definition names another database than the main one.
std::string datasource_in(const json::Value& definition);

// For an object whose fields are complete.
Placement compile_placement(const DefinitionReader& definition, const ObjectSchema& object);

}  // namespace lockstep::model
