#pragma once

#include <vector>

#include "json/value.h"
#include "sql/statement.h"

namespace lockstep::store {

// The step from one stored format to the next. Once released, it never changes.
struct Migration {
  sql::Statements schema;
  sql::Statements data;  // Runs after the schema of every pending step, with the triggers in place.
};

// The format that this version reads and writes.
inline constexpr int kFormat = 5;

// The first leads to format 1, and the last to kFormat.
std::vector<Migration> migrations(sql::Dialect dialect);

// The items that a new database holds: lists of bodies, by type.
json::Value platform_items();

}  // namespace lockstep::store
