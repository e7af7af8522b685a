#pragma once

#include "plan/rollup.h"
#include "sql/statement.h"

namespace lockstep::engine {

// The statements that bring summaries up to date when the definitions of `changed` go from `before` to `after`, or
// when their rows were written without regard to summaries (`has_new_rows`). Throws Error (INVALID_METADATA) if a
// summary would no longer fit its children.
sql::Statements backfill_summaries(plan::FindObject before, plan::FindObject after,
                                   const std::set<std::string>& changed, bool has_new_rows, sql::Dialect dialect);

}  // namespace lockstep::engine
