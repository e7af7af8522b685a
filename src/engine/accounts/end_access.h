#pragma once

#include <string>

#include "base/time.h"
#include "sql/statement.h"

namespace lockstep::engine {

// Ends a user's sessions and keys for good, and the invitations from and to them. It locks the user's row first, as
// whatever makes a credential does, so that none slips past it.
sql::Statements end_access(const std::string& user_id, base::Instant now);

}  // namespace lockstep::engine
