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

// Makes the items of permission sets agree with rows that were edited while no trigger saw to that. The row wins,
// because it is what was enforced.
sql::Statement follow_set_rows();

// Logs a change of everything.
sql::Statement log_everything(sql::Dialect dialect);

// The key of PostgreSQL's advisory lock: "lockstep" in ASCII.
inline constexpr std::string_view kAdvisoryLockKey = "7813573191660758384";

// A connection whose application_name is this and a replica's id has its entries announced as that replica's.
inline constexpr std::string_view kApplicationPrefix = "lockstep ";

// An expression for 16 random hex digits.
std::string_view random_token(sql::Dialect dialect);

}  // namespace lockstep::store
