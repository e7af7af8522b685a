#include "sql/retype.h"

#include <fmt/core.h>

#include "sql/writer.h"

namespace lockstep::sql {
namespace {

constexpr std::size_t kPageRows = 1000;
constexpr std::string_view kOldColumn = R"("old values")";  // No field can have this name.

Statement alter_table(const model::ObjectSchema& object, const std::string& action) {
  return once(fmt::format("ALTER TABLE {} {}", quote_name(object.name), action));
}

}  // namespace

Statement select_made_by_hand(const model::ObjectSchema& object, const model::FieldSchema& field) {
  return {
      "WITH a AS (SELECT * FROM pg_attribute WHERE attrelid = to_regclass(quote_ident($1)) AND attname::text = $2) "
      "SELECT what FROM (SELECT pg_describe_object(classid, objid, objsubid) AS what FROM a JOIN pg_depend "
      "ON refclassid = 'pg_class'::regclass AND refobjid = attrelid AND refobjsubid = attnum AND deptype = 'a' "
      "UNION SELECT 'NOT NULL' FROM a WHERE attnotnull UNION SELECT 'a grant' FROM a WHERE attacl IS NOT NULL) AS made "
      "WHERE what !~ '^index (.*[.])?lockstep_' ORDER BY 1",
      {object.name, field.name},
      false};
}

Statement select_held_values(const model::ObjectSchema& object, const model::FieldSchema& field,
                             const std::vector<std::string>& values, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  const bool is_list = field.storage == model::Storage::list;
  const std::string value = is_list ? "listed.value" : column_name(source, field);
  (sql << "SELECT DISTINCT " << value << " FROM ").table(object, source);
  if (is_list) (sql << ", ").members(source, field);
  (sql << " WHERE " << value).is_one_of(field.storage, values) << fmt::format(" ORDER BY 1 LIMIT {}", kRowsNamed);
  Statement statement = sql.finish();
  statement.is_reusable = false;
  return statement;
}

Statements set_column_aside(const model::ObjectSchema& object, const model::FieldSchema& field, Dialect dialect) {
  return {alter_table(object, fmt::format("RENAME COLUMN {} TO {}", quote_name(field.name), kOldColumn)),
          alter_table(object, "ADD COLUMN " + column_definition(field, dialect))};
}

Statement select_old_values(const model::ObjectSchema& object, std::optional<model::Storage> from,
                            const std::string& after_id) {
  const std::string value = from ? std::string(kOldColumn) : fmt::format("CAST({} AS text)", kOldColumn);
  return {.text = fmt::format("SELECT id, {} FROM {} WHERE id > $1 AND {} IS NOT NULL ORDER BY id LIMIT {}", value,
                              quote_name(object.name), kOldColumn, kPageRows),
          .params = {after_id},
          .is_reusable = false};
}

Statement write_converted(const model::ObjectSchema& object, const model::FieldSchema& field,
                          const ConvertedValues& values, const std::string& first_id, const std::string& last_id,
                          Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  ((sql << "UPDATE ").table(object, source) << " SET ").name(field.name) << " = given.c1 FROM ";
  const auto cell = [&](std::size_t row, std::size_t column) -> const model::Cell& { return values[row].at(column); };
  sql.rows({&object.id(), &field}, values.size(), cell) << " WHERE ";
  // The range keeps the planner from scanning the whole table for each page.
  (sql.column(source, object.id()) << " = given.c0 AND ").column(source, object.id()) << " BETWEEN ";
  (sql.bind(first_id) << " AND ").bind(last_id);
  Statement statement = sql.finish();
  statement.is_reusable = false;
  return statement;
}

Statement drop_old_values(const model::ObjectSchema& object) {
  return alter_table(object, fmt::format("DROP COLUMN {}", kOldColumn));
}

Statement select_held_numbers(const model::ObjectSchema& object, const model::FieldSchema& field, const Table& table,
                              const std::string& after_id) {
  std::string columns = "id, " + quote_name(field.name);
  for (const std::string& source : field.sources)
    columns += ", " + (table.columns.contains(source) ? quote_name(source) : "NULL");
  return {.text = fmt::format("SELECT {} FROM {} WHERE id > $1 ORDER BY id LIMIT {}", columns, quote_name(object.name),
                              kPageRows),
          .params = {after_id},
          .is_reusable = false};
}

}  // namespace lockstep::sql
