#pragma once

#include "plan/rollup.h"
#include "sql/statement.h"

namespace lockstep::sql {

struct Refresh {
  // The places of two statements that give every stored field of some parents, before and after they are added up.
  struct Ruled {
    const model::ObjectSchema* parent;
    std::size_t before;
    std::size_t after;
  };

  Statements statements;
  std::vector<Ruled> ruled;  // The parents that have rules on their summaries.
};

// A statement that cannot keep a sum exactly refuses with a message for the caller, which starts with this.
inline constexpr std::string_view kInexactSummary = "The summary ";

// To follow a transaction's writes. Each parent is locked, and then added up by a statement of its own, whose
// snapshot therefore holds the children of every writer that had the lock before.
Refresh render_refresh(const plan::StaleSummaries& stale_summaries, Dialect dialect);

// For every parent. It needs the exclusive lock.
Statements render_backfill(const plan::Rollup& rollup, Dialect dialect);

// For a summary that can have no children.
Statement empty_summary(const model::ObjectSchema& parent, const model::FieldSchema& summary, Dialect dialect);

}  // namespace lockstep::sql
