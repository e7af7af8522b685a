#pragma once

#include <string_view>

#include "model/validation/issue.h"

namespace lockstep::model {

// What is wrong with the body of the item `name`. Unsupported parts are not issues; see find_unsupported().
Issues validate_item(std::string_view type, std::string_view name, const json::Value& body);

}  // namespace lockstep::model
