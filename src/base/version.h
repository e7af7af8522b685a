#pragma once

#include <string_view>

namespace lockstep::base {

std::string_view version();

}  // namespace lockstep::base
