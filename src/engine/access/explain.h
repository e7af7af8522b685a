#pragma once

#include "replica/gate.h"

namespace lockstep::engine {

// Answers POST /security/explain: whether a user may do something to an object, and to given records of it. Whoever
// has `manage_users` may ask about another user, and is also told why. Suspends, and throws Error.
json::Object explain_access(View& view, const json::Value& request);

}  // namespace lockstep::engine
