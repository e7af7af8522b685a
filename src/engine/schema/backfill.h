#pragma once

#include "plan/rollup.h"
#include "sql/statement.h"

namespace lockstep::engine {

enum class Backfill {
  after_definitions,  // Only the summaries that are now worked out in another way.
  after_writes,       // All of them, since rows were written without regard to summaries.
};

// The statements that bring summaries up to date when the definitions of `changed` go from `before` to `after`.
// Throws Error (INVALID_METADATA) if a summary would no longer fit its children.
sql::Statements backfill_summaries(plan::FindObject before, plan::FindObject after,
                                   const std::set<std::string>& changed, Backfill backfill, sql::Dialect dialect);

}  // namespace lockstep::engine
