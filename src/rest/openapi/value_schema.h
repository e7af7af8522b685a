#pragma once

#include "model/automation/action.h"
#include "model/fields/field.h"

// JSON Schemas, in draft 2020-12, for the values of fields and of actions' params. None takes null, unless it takes
// anything.
namespace lockstep::rest {

// As it is read. `return_type` is what the author declares of a formula, if anything.
json::Object read_schema(const model::FieldSchema& field, std::string_view return_type);

// As it is written, with its limits.
json::Object write_schema(const model::FieldSchema& field);

json::Object param_schema(const model::ActionParam& param);

json::Object or_null(json::Object schema);
json::Object list_of(json::Value items);

// `required` has single spaces between its names. A closed object takes no other keys.
json::Object open_object(json::Object properties, std::string_view required = "");
json::Object closed_object(json::Object properties, std::string_view required = "");

}  // namespace lockstep::rest
