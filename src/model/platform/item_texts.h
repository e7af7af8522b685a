#pragma once

#include <string_view>

#include "base/function_ref.h"
#include "json/value.h"

// The steps by which an item's texts are replaced with their translations.
namespace lockstep::model {

// Sets each of `keys`, which have spaces between them, for which `texts` has a text.
void copy_texts(json::Object& body, const json::Value& texts, std::string_view keys);

// Calls `edit` for each object in the list under `key`.
void edit_each(json::Object& body, std::string_view key, base::FunctionRef<void(json::Object&)> edit);

}  // namespace lockstep::model
