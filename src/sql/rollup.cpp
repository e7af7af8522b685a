#include "sql/rollup.h"

#include <fmt/core.h>

#include "sql/aggregate.h"

namespace lockstep::sql {
namespace {

// The rollups that a change has climbed through, and the parents of the first. Null means every parent.
struct Climb {
  const std::vector<std::string>* ids;
  std::vector<const plan::Rollup*> levels;

  bool is_ruled() const { return ids != nullptr && levels.back()->is_ruled; }
};

void write_stored_fields(Writer& sql, const model::ObjectSchema& object) {
  std::string_view before;
  for (const model::FieldSchema& field : object.fields) {
    if (field.is_stored()) (sql << std::exchange(before, ", ")).name(field.name);
  }
}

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
  sql << (climb.is_ruled() ? "SELECT " : "SELECT 1");
  if (climb.is_ruled()) write_stored_fields(sql, *climb.levels.back()->parent);
  (sql << " FROM ").table(*climb.levels.back()->parent, source);
  write_parents(sql, climb, climb.levels.size() - 1, source);
  return sql.on_postgres(" ORDER BY id FOR NO KEY UPDATE").finish();
}

void write_total(Writer& sql, const model::ObjectSchema& parent, const plan::Total& total, int child) {
  const Operand operand{total.source, child};
  if (total.kept_decimals) {
    write_rounding_of_sum(sql << "CASE WHEN lockstep_refuse(CASE WHEN ", operand, total.where, child);
    (sql << fmt::format(" >= 0.5e-{} THEN ", *total.kept_decimals))
            .bind(fmt::format("{}'{}.{}' would have more digits than can be kept exactly.", kInexactSummary,
                              parent.name, total.field->name))
        << " END) IS NULL THEN ";
  }
  write_aggregate(sql, total.field->summary->function, operand, total.where, child);
  if (total.kept_decimals) sql << " END";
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
  for (const plan::Total& total : rollup.totals)
    write_total(sql << std::exchange(before, ", "), *rollup.parent, total, child);
  ((sql << " FROM ").table(*rollup.child, child) << " WHERE ").column(child, *rollup.link) << " = ";
  write_parents(sql.column(parent, rollup.parent->id()) << ")", climb, climb.levels.size() - 1, parent);
  if (climb.is_ruled()) write_stored_fields(sql << " RETURNING ", *rollup.parent);
  return sql.finish();
}

void refresh(const plan::Rollup& rollup, Climb climb, Dialect dialect, Refresh& all) {
  climb.levels.push_back(&rollup);
  if (climb.is_ruled()) all.ruled.push_back({rollup.parent, all.statements.size(), all.statements.size() + 1});
  if (climb.is_ruled() || (dialect == Dialect::postgres && climb.ids != nullptr))
    all.statements.push_back(lock_parents(climb, dialect));
  all.statements.push_back(add_up(climb, dialect));
  for (const plan::Rollup& above : rollup.above) refresh(above, climb, dialect, all);
}

}  // namespace

Refresh render_refresh(const plan::StaleSummaries& stale_summaries, Dialect dialect) {
  Refresh all;
  for (const auto& [child, entries] : stale_summaries.entries()) {
    for (const auto& [rollup, parents] : entries) {
      const std::vector<std::string> ids(parents.begin(), parents.end());
      if (!ids.empty()) refresh(rollup, {&ids}, dialect, all);
    }
  }
  return all;
}

Statements render_backfill(const plan::Rollup& rollup, Dialect dialect) {
  Refresh all;
  refresh(rollup, {nullptr}, dialect, all);
  return std::move(all.statements);
}

Statement empty_summary(const model::ObjectSchema& parent, const model::FieldSchema& summary, Dialect dialect) {
  Writer sql(dialect);
  ((sql << "UPDATE ").table(parent, sql.new_source()) << " SET ").name(summary.name);
  return (sql << (summary.summary->is_zero_when_empty() ? " = 0" : " = NULL")).finish();
}

}  // namespace lockstep::sql
