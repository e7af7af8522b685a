#pragma once

#include <string>
#include <vector>

#include "json/value.h"

namespace lockstep::engine {

// A label is text, or texts by locale. Gives the one for the first of `languages` that it has, or else the default,
// the English or any. Empty if there is none.
std::string label_in(const json::Value& label, const std::vector<std::string>& languages);

}  // namespace lockstep::engine
