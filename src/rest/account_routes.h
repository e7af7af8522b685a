#pragma once

#include <string>

#include "rest/route.h"

// What the routes under /auth share.
namespace lockstep::rest {

void add_admin_routes(Routes& routes);
void add_organization_routes(Routes& routes);

// Makes a caller whom `judge` refuses hear that, and not what is wrong with their request.
Handle judged_first(const auth::Caller& (*judge)(const engine::View&), Handle handle);

// Like required_text(), for text that goes to the database.
std::string storable_text(const json::Value& body, std::string_view key, ErrorCode refusal);

engine::Client client_of(const http::Request& request);

// From ?limit and ?offset.
engine::Slice slice_of(const Exchange& x);

}  // namespace lockstep::rest
