#pragma once

#include <string_view>

#include "rest/route.h"

// For the routes that refuse a malformed body or query with VALIDATION_FAILED, naming the field.
namespace lockstep::rest {

// The body, which may be empty, as an object with no keys but these. `*` is any.
json::Value body_with(const Exchange& x, std::string_view keys);

// These refuse a value of another type. An absent one is empty.
const json::Object& object_field(const json::Value& body, std::string_view key);
std::string text_field(const json::Value& body, std::string_view key);

// As Exchange::one_of(), and a `limit` from 1 on, which is cut down to `most`.
std::string word_parameter(const Exchange& x, std::string_view name, std::string_view words);
std::int64_t limit_parameter(const Exchange& x, std::int64_t usual, std::int64_t most);

}  // namespace lockstep::rest
