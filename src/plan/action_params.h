#pragma once

#include "catalog/catalog.h"
#include "model/automation/action.h"

namespace lockstep::plan {

// With what it takes from its field.
model::ActionParam completed(const catalog::Catalog& catalog, std::string_view object, model::ActionParam param);

// Those that clients add by themselves.
bool is_builtin_param(std::string_view name);

// If the action declares params, throws Error (VALIDATION_ERROR) for one that is missing, of another type, outside its
// options or undeclared. Nothing is converted.
void check_params(const catalog::Catalog& catalog, std::string_view object, const model::Action& action,
                  const json::Object& given);

}  // namespace lockstep::plan
