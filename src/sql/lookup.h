#pragma once

#include "plan/write.h"
#include "sql/statement.h"

// Statements that ask about many values at once, for imports.
namespace lockstep::sql {

// The values of some fields, none of them null.
using Key = std::vector<model::Cell>;

// For each of the keys that rows have: the number of those rows, the least of their ids, and then the key.
Statement find_keys(const model::Object& object, const std::vector<const model::Field*>& fields,
                    const std::vector<Key>& keys, const plan::Condition& where, Dialect dialect);

// Those of the check's ids that pass it. They stay locked against deletion.
Statement find_passing(const plan::Check& check, Dialect dialect);

}  // namespace lockstep::sql
