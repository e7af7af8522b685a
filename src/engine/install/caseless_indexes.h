#pragma once

#include "replica/fence.h"

namespace lockstep::engine {

// Makes the indexes that compare e-mail addresses in any case, where a table of the main database lacks them: one from
// before format 6, or one that `lockstep copy` made. Addresses that differ only in case stay. It suspends, and takes
// no lock if there is nothing to do.
void add_caseless_indexes(replica::Fence& fence);

}  // namespace lockstep::engine
