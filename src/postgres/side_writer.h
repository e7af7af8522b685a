#pragma once

#include <functional>
#include <string>

#include "sql/statement.h"

namespace lockstep::postgres {

// For small writes to tables that no replica caches, on a connection of their own. They take no advisory lock, and
// when they fail the driver does not hear of it, so they cannot hold up a request or a metadata change.
//
// A call is one transaction and one round. It suspends, for about two seconds at most to connect and as long for the
// answer, and throws std::runtime_error. Destroy the function on a fiber.
std::function<void(const sql::Statements&)> side_writer(std::string url);

}  // namespace lockstep::postgres
