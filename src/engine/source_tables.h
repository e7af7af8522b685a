#pragma once

#include <memory>

#include "engine/gate.h"
#include "replica/source.h"

namespace lockstep::engine {

// Gives a datasource's database what Lockstep's tables need, unless it has that. Takes a round or two.
void furnish(store::Transaction& transaction);

// Makes the tables in the datasource of `wanted` fit the view's objects. A save does that if it can reach the
// datasource, so this is for one that was down then, has moved since, or is in memory. It costs nothing while the
// catalog stays the same, and one round after a change to one of those objects.
//
// `hold_main` must take the main database's shared lock and pass the guard, so that no stale definition is applied. A
// table that could not be made to fit is tried again if it is that of `wanted`, and `may_retry`.
std::shared_ptr<const replica::Source::Tables> fit_source_tables(View& view, replica::Source& source,
                                                                 const model::Object& wanted, bool may_retry,
                                                                 base::FunctionRef<void()> hold_main);

}  // namespace lockstep::engine
