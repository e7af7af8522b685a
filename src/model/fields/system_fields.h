#pragma once

#include <vector>

#include "json/value.h"
#include "model/fields/field.h"

// The fields that the server adds to every object.
namespace lockstep::model {

// Those that the records of an object with this definition have, `id` first.
std::vector<FieldSchema> system_fields_of(const json::Object& definition);

// The field that names a record when the definition does not say. Empty if none can.
std::string derive_name_field(const json::Object& fields);

// A definition as reads serve it: with its system fields and, unless it names one, a `nameField`.
json::Object with_system_fields(const json::Value& body);

// Undoes with_system_fields(), so that saving an object as it was served changes nothing. A `nameField` is taken
// for a derived one unless `stored`, the body that the save replaces, has its own.
json::Object without_system_fields(json::Object body, const json::Value& stored);

}  // namespace lockstep::model
