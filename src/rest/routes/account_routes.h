#pragma once

#include <string>

#include "engine/accounts/account_types.h"
#include "rest/route.h"

// What the routes under /auth share.
namespace lockstep::rest {

void add_admin_routes(Routes& routes);
void add_organization_routes(Routes& routes);

// Like required_text(), for text that goes to the database.
std::string storable_text(const json::Value& body, std::string_view key, ErrorCode refusal);

// As the body of a change of password asks, by `revokeApiKeys`.
engine::OldKeys old_keys_in(const json::Value& body, ErrorCode refusal);

engine::Client client_of(const http::Request& request);

// From ?limit and ?offset.
engine::Slice slice_of(const Exchange& x);

}  // namespace lockstep::rest
