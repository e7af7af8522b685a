#pragma once

#include <string_view>

#include "auth/credential.h"
#include "http/message.h"

namespace lockstep::rest {

// From `Authorization: Bearer`, or else from the session cookie.
// Throws Error if a browser sent the cookie with a write from another origin.
auth::Credential credential_of(const http::Request& request);

// Hands a session to the client, as a cookie and in `set-auth-token`. One that is not `remembered` ends with the
// browser.
void set_session(http::Response& response, const http::Request& request, std::string_view token, bool remembered);

void clear_session(http::Response& response);

}  // namespace lockstep::rest
