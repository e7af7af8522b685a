#pragma once

#include <optional>
#include <string>

#include "replica/gate.h"

namespace lockstep::engine {

// Makes a key that acts as the caller, and gives the only copy of it. Suspends, and throws Error for a refusal.
json::Object create_api_key(View& view, const std::string& name, const std::optional<std::string>& expires_at);

}  // namespace lockstep::engine
