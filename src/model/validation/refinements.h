#pragma once

#include <string_view>

#include "model/validation/issue.h"

namespace lockstep::model {

// Adds what breaks the rules that tie one key of an item to another, which its JSON Schema does not state.
// The body must fit that schema. Objects and permission sets have their compilers for this.
void check_refinements(std::string_view type, const json::Value& body, Issues& issues);

}  // namespace lockstep::model
