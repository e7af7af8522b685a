#pragma once

#include "model/validation/issue.h"

namespace lockstep::engine {

// Adds an issue, which a draft may hold, for each script in an item that does not parse.
void check_scripts(std::string_view type, const json::Value& body, model::Issues& issues);

}  // namespace lockstep::engine
