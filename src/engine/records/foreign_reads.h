#pragma once

#include <set>
#include <string>

#include "engine/records/record_json.h"
#include "engine/transaction/database_router.h"

// Turns a plan that touches several databases into one that a single database can run, by reading from the others
// first. A plan that touches only one is left as it is, at no cost. Calls suspend, and throw as those of a
// DatabaseRouter do.
namespace lockstep::engine {

// Each join to another database than that of `tested`, such as to its shares, becomes a list of values.
void localize(DatabaseRouter& router, const model::ObjectSchema& tested, plan::Condition& condition);

void localize(DatabaseRouter& router, plan::Groups& groups);

// Also takes out each expansion into another database, and gives its records.
ForeignRecords localize(DatabaseRouter& router, const plan::Context& context, plan::Read& read);

// Those of the check's ids that pass it. Nothing keeps them from being deleted.
std::set<std::string> find_passing_foreign(DatabaseRouter& router, const plan::Check& check);

}  // namespace lockstep::engine
