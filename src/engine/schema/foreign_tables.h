#pragma once

#include <memory>

#include "replica/foreign_database.h"
#include "replica/gate.h"

namespace lockstep::engine {

// Gives a datasource's database what Lockstep's tables need, unless it has that. Takes a round or two.
void furnish(store::Transaction& transaction);

// Makes the tables in the datasource of `wanted` fit the view's objects. A save does that if it can reach the
// datasource, so this is for one that was down then, has moved since, or is in memory. It costs nothing while the
// catalog stays the same, and one round after a change to one of those objects.
//
// `hold_main` must take the main database's shared lock and pass the guard, so that no stale definition is applied. A
// table that could not be made to fit is tried again if it is that of `wanted`, and `may_retry`.
std::shared_ptr<const replica::ForeignDatabase::Tables> fit_foreign_tables(View& view, replica::ForeignDatabase& source,
                                                                           const model::ObjectSchema& wanted,
                                                                           bool may_retry,
                                                                           base::FunctionRef<void()> hold_main);

}  // namespace lockstep::engine
