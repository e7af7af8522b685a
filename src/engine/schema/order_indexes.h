#pragma once

#include "replica/fence.h"

namespace lockstep::engine {

// For a boot: gives the tables of the main database the order indexes that they lack, as after an upgrade or a copy,
// and on SQLite renews the sort keys of rows that other programs wrote. It takes no lock if there is nothing to do.
// Suspends.
void renew_order_indexes(replica::Fence& fence);

}  // namespace lockstep::engine
