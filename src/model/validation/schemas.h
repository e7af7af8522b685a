#pragma once

#include <string>
#include <string_view>

#include "model/validation/issue.h"

// The JSON Schemas of the metadata types. cmake/Schemas.cmake has their names.
namespace lockstep::model {

// Empty if there is no such schema. The build generates its definition.
std::string_view schema_text(std::string_view name);

// Adds where `value`, which stands at `path` in its item, breaks the schema. Without such a schema, adds nothing.
// A schema is compiled when it is first used.
void check_schema(std::string_view name, const json::Value& value, const std::string& path, Issues& issues);

}  // namespace lockstep::model
