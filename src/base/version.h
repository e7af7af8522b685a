#pragma once

#include <string_view>

namespace lockstep::base {

std::string_view version();

// Names this process among the replicas. It is random, and lasts until the process ends.
std::string_view node_id();

}  // namespace lockstep::base
