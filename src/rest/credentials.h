#pragma once

#include <string_view>

#include "auth/credential.h"
#include "http/message.h"

namespace lockstep::rest {

// From the first that is there of `X-API-Key`, `Authorization` and the session cookie, whether or not it is valid.
// Throws Error if that is the cookie, and the request is a write from a foreign origin.
auth::Credential credential_of(const http::Request& request, bool is_foreign);

// Whether a session's cookie outlasts the browser.
enum class CookieLife { remembered, until_browser_closes };

// Hands a session to the client, as a cookie and in `set-auth-token`.
void set_session(http::Response& response, const http::Request& request, std::string_view token, CookieLife life);

// The one that the request's session was opened with.
CookieLife cookie_life_of(const http::Request& request);

// Makes a remembered cookie last as long as its session, which is being extended.
void renew_cookie(http::Response& response, const http::Request& request);

void clear_session(http::Response& response);

}  // namespace lockstep::rest
