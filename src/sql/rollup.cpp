#include "sql/rollup.h"

#include "sql/aggregate.h"

namespace lockstep::sql {
namespace {

// The rollups that a change has climbed through, and the parents of the first. Null means every parent.
struct Climb {
  const std::vector<std::string>* ids;
  std::vector<const plan::Rollup*> levels;
};

void write_parents(Writer& sql, const Climb& climb, std::size_t level, int source) {
  if (climb.ids == nullptr) return;
  const plan::Rollup& rollup = *climb.levels[level];
  (sql << " WHERE ").column(source, rollup.parent->id());
  if (level == 0) {
    sql.is_one_of(model::Storage::text, *climb.ids);
    return;
  }
  const int child = sql.new_source();
  ((sql << " IN (SELECT ").column(child, *rollup.link) << " FROM ").table(*rollup.child, child);
  write_parents(sql, climb, level - 1, child);
  sql << ")";
}

Statement lock_parents(const Climb& climb, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  (sql << "SELECT 1 FROM ").table(*climb.levels.back()->parent, source);
  write_parents(sql, climb, climb.levels.size() - 1, source);
  return (sql << " ORDER BY id FOR NO KEY UPDATE").finish();
}

Statement add_up(const Climb& climb, Dialect dialect) {
  const plan::Rollup& rollup = *climb.levels.back();
  Writer sql(dialect);
  const int parent = sql.new_source();
  const int child = sql.new_source();
  (sql << "UPDATE ").table(*rollup.parent, parent);
  std::string_view before = " SET (";
  for (const plan::Total& total : rollup.totals) (sql << std::exchange(before, ", ")).name(total.field->name);
  before = ") = (SELECT ";
  for (const auto& [field, source, where] : rollup.totals) {
    write_aggregate(sql << std::exchange(before, ", "), field->summary->function, {source, child}, where, child);
  }
  ((sql << " FROM ").table(*rollup.child, child) << " WHERE ").column(child, *rollup.link) << " = ";
  write_parents(sql.column(parent, rollup.parent->id()) << ")", climb, climb.levels.size() - 1, parent);
  return sql.finish();
}

void refresh(const plan::Rollup& rollup, Climb climb, Dialect dialect, Statements& statements) {
  climb.levels.push_back(&rollup);
  if (dialect == Dialect::postgres && climb.ids != nullptr) statements.push_back(lock_parents(climb, dialect));
  statements.push_back(add_up(climb, dialect));
  for (const plan::Rollup& above : rollup.above) refresh(above, climb, dialect, statements);
}

}  // namespace

Statements render_refresh(const plan::StaleSummaries& stale_summaries, Dialect dialect) {
  Statements statements;
  for (const auto& [child, entries] : stale_summaries.entries()) {
    for (const auto& [rollup, parents] : entries) {
      const std::vector<std::string> ids(parents.begin(), parents.end());
      if (!ids.empty()) refresh(rollup, {&ids}, dialect, statements);
    }
  }
  return statements;
}

Statements render_backfill(const plan::Rollup& rollup, Dialect dialect) {
  Statements statements;
  refresh(rollup, {nullptr}, dialect, statements);
  return statements;
}

Statement empty_summary(const model::ObjectSchema& parent, const model::FieldSchema& summary, Dialect dialect) {
  Writer sql(dialect);
  ((sql << "UPDATE ").table(parent, sql.new_source()) << " SET ").name(summary.name);
  return (sql << (summary.summary->is_zero_when_empty() ? " = 0" : " = NULL")).finish();
}

}  // namespace lockstep::sql
