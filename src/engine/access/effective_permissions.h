#pragma once

#include "replica/gate.h"

namespace lockstep::engine {

// The sets that the caller holds, merged, as /auth/me/permissions shows them. Anyone may ask.
json::Object effective_permissions(const View& view);

}  // namespace lockstep::engine
