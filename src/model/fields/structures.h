#pragma once

#include "json/value.h"

// The shapes of the field types that hold structured JSON.
namespace lockstep::model {

bool is_object(const json::Value& value);
bool is_list_of_objects(const json::Value& value);
bool is_location(const json::Value& value);
bool is_address(const json::Value& value);
bool is_vector(const json::Value& value);

// One id of a file, or a list of them.
bool is_file_id(const json::Value& value);

}  // namespace lockstep::model
