#pragma once

#include "sql/statement.h"
#include "store/rows.h"

// The triggers that keep the change log, and that keep each permission set's and position's row equal to its item.
// They live in the database, so they also bind whoever edits the tables by hand.
namespace lockstep::store {

// Replaces all of them, and the functions that they call.
sql::Statements install_triggers(sql::Dialect dialect);

sql::Statement describe_triggers(sql::Dialect dialect);

// Whether the rows of describe_triggers() show every one in force, and for the schema that it is in now.
bool are_triggers_intact(const Rows& described, sql::Dialect dialect);

// For after install_triggers(). Makes rows and items agree again that were edited while the triggers were as
// `described`. If those that follow a set's row were in force, it is the item that was edited unseen. Otherwise the row
// wins, because it is what was enforced.
sql::Statements reconcile_projections(const Rows& described, sql::Dialect dialect);

// Logs a change of everything.
sql::Statement log_everything(sql::Dialect dialect);

// The key of PostgreSQL's advisory lock: "lockstep" in ASCII.
inline constexpr std::string_view kAdvisoryLockKey = "7813573191660758384";

// A connection whose application_name is this and a replica's id has its entries announced as that replica's.
inline constexpr std::string_view kApplicationPrefix = "lockstep ";

// An expression for 16 random hex digits.
std::string_view random_token(sql::Dialect dialect);

}  // namespace lockstep::store
