#pragma once

#include <optional>
#include <string>

#include "engine/gate.h"

// The caller's organization. Each suspends, and throws Error for a refusal.
namespace lockstep::engine {

json::Array list_organizations(View& view);

// Gives the organization, or null for leaving it.
json::Value set_active_organization(View& view, const std::optional<std::string>& id);

}  // namespace lockstep::engine
