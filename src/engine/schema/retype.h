#pragma once

#include "model/fields/secret_key.h"
#include "sql/ddl.h"
#include "store/transaction.h"

namespace lockstep::engine {

// Rows that forbid a change of their table.
struct Obstacle {
  std::string path;
  std::string message;
  std::vector<std::string> rows;  // The ids of the first few. None if it is the table itself that forbids it.
};

// Converts each column whose type is no longer its field's, a page of rows at a time, and updates `table` to match.
// After an obstacle, the transaction must be rolled back. `secret_key` may be null.
std::optional<Obstacle> retype_columns(store::Transaction& transaction, const model::ObjectSchema& object,
                                       sql::Table& table, const model::SecretKey* secret_key);

// For each column that becomes an autonumber or changes its format: the statements that move its counters past the
// numbers that it holds. `before` may be null.
sql::Statements pass_held_numbers(store::Transaction& transaction, const model::ObjectSchema* before,
                                  const model::ObjectSchema& object, const sql::Table& table, base::Date today);

}  // namespace lockstep::engine
