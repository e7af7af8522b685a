#pragma once

#include "json/value.h"

namespace lockstep::api {

// Rewrites a filter such as ["or", ["a", ">", 1], ["b", "is_null"]] in the object form, which checks its operands.
// Throws Error (INVALID_FILTER).
json::Value to_object_form(const json::Array& node);

}  // namespace lockstep::api
