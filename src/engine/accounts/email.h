#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::engine {

// An address in lower case, as it is stored. Nothing, or an Error, if it is not one.
std::optional<std::string> normal_email(std::string_view text);
std::string require_email(std::string_view text);

}  // namespace lockstep::engine
