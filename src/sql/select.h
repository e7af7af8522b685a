#pragma once

#include "plan/read.h"
#include "sql/statement.h"

namespace lockstep::sql {

// The statements of a read, which must share one snapshot:
//  1. The rows. Each stored column gives a cell. An expanded single reference is followed by the related row: its
//     id, null if there is none to show, and then its stored columns. With a limit and no total, one row more than
//     the limit is asked for, to tell whether more follow.
//  2. For each expanded list, in order, the related rows of the whole page, in the same form.
//  3. If the read needs a count, that.
Statements render(const plan::Read& read, Dialect dialect);

}  // namespace lockstep::sql
