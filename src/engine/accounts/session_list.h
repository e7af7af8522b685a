#pragma once

#include <string>

#include "replica/gate.h"

// Showing and revoking sessions. Each suspends, and throws Error for a refusal.
namespace lockstep::engine {

// The caller's user and session, which was shown as `token`. Null without a session.
json::Value describe_session(View& view, const std::string& token);

// Those that have not expired. In place of its token, each has a handle that cannot sign in. It checks no right.
json::Array sessions_of(View& view, const std::string& user_id);

// Of the caller's own. `token` is a handle, or a token in either form.
void revoke_session(View& view, const std::string& token);
void revoke_other_sessions(View& view);
void revoke_own_sessions(View& view);

// The ways in which the caller can sign in.
json::Array own_accounts(View& view);

}  // namespace lockstep::engine
