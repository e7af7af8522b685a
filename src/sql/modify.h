#pragma once

#include <string>
#include <vector>

#include "plan/dependents.h"
#include "plan/write.h"
#include "sql/statement.h"

namespace lockstep::sql {

// The last statement of each returns the stored columns of the reply. If the write has checks, the first statement
// refuses with their outcomes joined by commas: nothing for one that passed, else the index of its first bad id.
Statements render_insert(const plan::Write& write, Dialect dialect);
Statements render_update(const plan::Write& write, Dialect dialect);

// Locks the row. Gives whether the caller is permitted, and then every stored field.
Statement lock_target(const plan::Target& target, Dialect dialect);

// Locks the rows that point at any of `ids`. Gives each one's id, whether the caller is permitted, and the field.
Statement lock_dependents(const plan::Dependents& dependents, const std::vector<std::string>& ids, Dialect dialect);

Statement clear_references(const plan::Dependents& dependents, const std::vector<std::string>& ids, base::Instant now,
                           Dialect dialect);

Statement delete_rows(const model::Object& object, const std::vector<std::string>& ids, Dialect dialect);

}  // namespace lockstep::sql
