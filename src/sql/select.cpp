#include "sql/select.h"

#include "sql/writer.h"

namespace lockstep::sql {
namespace {

bool is_joined(const plan::Column& column) { return column.expansion && column.field->storage != model::Storage::list; }

void write_related_columns(Writer& sql, const plan::Shape& shape, int source) {
  sql.column(source, shape.object->id());
  for (const plan::Column& column : shape.columns) {
    if (column.field->is_stored()) (sql << ", ").column(source, *column.field);
  }
}

void write_order(Writer& sql, const plan::Read& read, int source) {
  std::string_view before = " ORDER BY ";
  for (const auto& [field, descending] : read.order) {
    (sql << before).column(source, *field) << (descending ? " DESC" : "");
    // PostgreSQL's rule, on both stores: null is the greatest value.
    if (!sql.is_postgres() && field->role != model::Role::id) sql << (descending ? " NULLS FIRST" : " NULLS LAST");
    before = ", ";
  }
}

void write_matches(Writer& sql, const plan::Shape& shape, int source) {
  ((sql << " FROM ").table(*shape.object, source) << " WHERE ").condition(shape.where, source);
}

void write_page(Writer& sql, const plan::Read& read, int source) {
  write_matches(sql, read.shape, source);
  write_order(sql, read, source);
  if (read.limit) (sql << " LIMIT ").bind(*read.limit + (read.wants_total ? 0 : 1));
  if (read.offset > 0) (sql << (read.limit || sql.is_postgres() ? " OFFSET " : " LIMIT -1 OFFSET ")).bind(read.offset);
}

// The page as a subquery under the same alias, so that only its rows are joined.
void write_page_as_source(Writer& sql, const plan::Read& read, int source) {
  std::string_view before = " FROM (SELECT ";
  for (const model::Field& field : read.shape.object->fields) {
    if (field.is_stored()) (sql << std::exchange(before, ", ")).column(source, field);
  }
  write_page(sql, read, source);
  (sql << ") AS ").alias(source);
}

Statement select_rows(const plan::Read& read, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  std::vector<std::pair<const plan::Column*, int>> joins;
  sql << "SELECT ";
  std::string_view before;
  for (const plan::Column& column : read.shape.columns) {
    if (!column.field->is_stored()) continue;
    (sql << std::exchange(before, ", ")).column(source, *column.field);
    if (!is_joined(column)) continue;
    joins.emplace_back(&column, sql.new_source());
    write_related_columns(sql << ", ", *column.expansion, joins.back().second);
  }
  if (before.empty()) sql << "1";

  if (joins.empty()) {
    write_page(sql, read, source);
    return sql.finish();
  }
  write_page_as_source(sql, read, source);
  for (const auto& [column, related] : joins) {
    const plan::Shape& shape = *column->expansion;
    ((sql << " LEFT JOIN ").table(*shape.object, related) << " ON ").column(related, shape.object->id()) << " = ";
    (sql.column(source, *column->field) << " AND ").condition(shape.where, related);
  }
  write_order(sql, read, source);
  return sql.finish();
}

Statement select_listed(const plan::Read& read, const plan::Column& column, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  const int related = sql.new_source();
  write_related_columns(sql << "SELECT ", *column.expansion, related);
  write_matches(sql, *column.expansion, related);
  (sql << " AND ").column(related, column.expansion->object->id()) << " IN (SELECT listed.value";
  write_page_as_source(sql, read, source);
  (sql << (sql.is_postgres() ? ", jsonb_array_elements_text(" : ", json_each(")).column(source, *column.field);
  sql << ") AS listed)";
  return sql.finish();
}

}  // namespace

Statements render(const plan::Read& read, Dialect dialect) {
  Statements statements;
  statements.push_back(select_rows(read, dialect));
  for (const plan::Column& column : read.shape.columns) {
    if (column.expansion && !is_joined(column)) statements.push_back(select_listed(read, column, dialect));
  }
  if (read.needs_count()) {
    Writer sql(dialect);
    write_matches(sql << "SELECT count(*)", read.shape, sql.new_source());
    statements.push_back(sql.finish());
  }
  return statements;
}

}  // namespace lockstep::sql
