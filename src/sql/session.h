#pragma once

#include <chrono>

#include "sql/statement.h"

// Statements that are about the connection, and no table.
namespace lockstep::sql {

// Keeps PostgreSQL from taking the transaction for that of a frozen replica while it waits so long for something else.
// On SQLite it does nothing.
Statement allow_idling(std::chrono::seconds time, Dialect dialect);

// For a round that must be sent and has nothing to say.
Statement no_op();

}  // namespace lockstep::sql
