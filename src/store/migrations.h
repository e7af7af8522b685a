#pragma once

#include "sql/statement.h"

namespace lockstep::store {

// The oldest format that a release has written. Its migration starts from an empty database.
inline constexpr int kBaseFormat = 5;

// The format that this version reads and writes.
inline constexpr int kFormat = 6;

// The step to one stored format from the one before it. Once released, it never changes.
struct Migration {
  sql::Statements schema;
  sql::Statements data;  // Runs after the schema of every pending step, with the triggers in place.
};

// For a format from kBaseFormat to kFormat. It is gathered from whatever carries that number: the statements of
// internal_schema() and of the system objects, and the objects' rights for members.
Migration migration_to(int format, sql::Dialect dialect);

}  // namespace lockstep::store
