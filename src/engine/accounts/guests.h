#pragma once

#include "replica/gate.h"

// A guest has signed up with an invited address and has not accepted the invitation. Nothing shows yet that the address
// is theirs, so they are no user: nobody can list them or give them anything, and they reach only their own account.
// An address may have several guests, so that a stranger who comes first keeps nobody out. The one who accepts becomes
// the user.
namespace lockstep::engine {

// The caller must be a guest. `profile` may have a `name` and an `image`. Suspends, and throws Error for a refusal.
void update_guest(View& view, const json::Object& profile);

}  // namespace lockstep::engine
