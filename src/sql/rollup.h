#pragma once

#include "plan/rollup.h"
#include "sql/statement.h"

namespace lockstep::sql {

// To follow a transaction's writes. Each parent is locked, and then added up by a statement of its own, whose
// snapshot therefore holds the children of every writer that had the lock before.
Statements render_refresh(const plan::StaleSummaries& stale_summaries, Dialect dialect);

// For every parent. It needs the exclusive lock.
Statements render_backfill(const plan::Rollup& rollup, Dialect dialect);

// For a summary that can have no children.
Statement empty_summary(const model::ObjectSchema& parent, const model::FieldSchema& summary, Dialect dialect);

}  // namespace lockstep::sql
