#pragma once

#include "engine/metadata/item_writes.h"
#include "engine/records/write_batch.h"

namespace lockstep::engine {

// One write to sys_permission_set. A row stands for a `permission` item, so a write that changes more than `active`
// saves or deletes that item too, with the checks, the history and the `manage_metadata` that this takes.
// Suspends, and throws Error.
StoredWrite write_set_row(UnitOfWork& unit, plan::Context context, const ItemWrites& items,
                          const api::WriteRequest& write);

}  // namespace lockstep::engine
