#pragma once

#include <string_view>

#include "base/text.h"

namespace lockstep::model {

// What pull and push carry besides items, as if these were types of items. engine/metadata/setup.h describes them.
inline bool is_setup_type(std::string_view type) { return base::has_word("package position_row binding switch", type); }

}  // namespace lockstep::model
