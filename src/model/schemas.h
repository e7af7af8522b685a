#pragma once

#include <string_view>

namespace lockstep::model {
inline std::string_view schema_text(std::string_view) { return {}; }
}  // namespace lockstep::model
