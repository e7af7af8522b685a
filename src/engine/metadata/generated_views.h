#pragma once

#include <string>
#include <vector>

#include "replica/gate.h"

namespace lockstep::engine {

// A `list` or a `form` for an object, made from the fields that the caller may read. Run it through the fence.
json::Object generate_view(View& view, std::string_view object, std::string_view kind,
                           const std::vector<std::string>& languages);

}  // namespace lockstep::engine
