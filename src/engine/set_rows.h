#pragma once

#include "engine/item_writes.h"
#include "engine/mutation.h"

namespace lockstep::engine {

// One write to sys_permission_set. A row stands for a `permission` item, so a write that changes more than `active`
// saves or deletes that item too, with the checks, the history and the `manage_metadata` that this takes.
// Suspends, and throws Error.
Written write_set_row(Unit& unit, plan::Context context, const ItemWrites& items, const api::Write& write);

}  // namespace lockstep::engine
