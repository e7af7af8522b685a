#pragma once

#include <optional>
#include <string>

#include "engine/accounts/account_types.h"
#include "replica/gate.h"

// The caller's organization. Each suspends, and throws Error for a refusal.
namespace lockstep::engine {

json::Array list_organizations(View& view);

// With a slice of its members, and its invitations. Without an id it is the active one, and null if there is none.
json::Value full_organization(View& view, const std::string& id, const Slice& members);

// Gives the organization, or null for leaving it.
json::Value set_active_organization(View& view, const std::optional<std::string>& id);

}  // namespace lockstep::engine
