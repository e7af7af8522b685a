#include "sql/external.h"

#include <fmt/core.h>

#include "base/text.h"
#include "model/objects/placement.h"
#include "sql/ddl.h"

namespace lockstep::sql {
namespace {

using model::Storage;

std::string table_of(const model::ObjectSchema& object) {
  const model::ExternalTable& table = *model::external_table(object);
  return (table.schema.empty() ? "" : quote_name(table.schema) + ".") + quote_name(table.name);
}

std::string column_of(const model::ObjectSchema& object, const model::FieldSchema& field) {
  return quote_name(model::external_table(object)->column_of(field));
}

// A pattern for a column's value in the form that Lockstep stores. What does not fit is served as text.
std::string_view on_sqlite(Storage storage) {
  switch (storage) {
    case Storage::number:
    case Storage::boolean:
      return "{0}";
    case Storage::date:
      return "coalesce(date({0}, 'auto'), {0})";
    case Storage::datetime:
      return "coalesce(strftime('%Y-%m-%dT%H:%M:%fZ', {0}, 'auto'), {0})";
    case Storage::json:
    case Storage::list:
      return "CASE WHEN {0} IS NULL OR json_valid(CAST({0} AS TEXT)) THEN CAST({0} AS TEXT) "
             "ELSE json_quote(CAST({0} AS TEXT)) END";
    default:
      return "CAST({0} AS TEXT) COLLATE BINARY";
  }
}

// Text keeps the column's collation, or the table's indexes would be of no use.
std::string value_of(const model::ObjectSchema& object, const model::FieldSchema& field, Dialect dialect) {
  const std::string column = column_of(object, field);
  if (dialect == Dialect::sqlite) return fmt::format(fmt::runtime(on_sqlite(field.storage)), column);
  if (field.storage == Storage::list) return fmt::format("to_jsonb({})", column);
  if (field.storage == Storage::datetime)
    return fmt::format("date_trunc('milliseconds', CAST({} AS timestamptz))", column);
  if (field.storage == Storage::time)
    return fmt::format("CAST(date_trunc('milliseconds', CAST(CAST({} AS time) AS interval)) AS time)", column);
  const Storage storage = field.storage == Storage::secret ? Storage::text : field.storage;
  return fmt::format("CAST({} AS {})", column, plain_column_type(storage, dialect));
}

std::string values_of(const model::ObjectSchema& object, Dialect dialect) {
  std::vector<std::string> values;
  for (const model::FieldSchema& field : object.fields) {
    if (field.is_stored()) values.push_back(value_of(object, field, dialect) + " AS " + quote_name(field.name));
  }
  return base::join(values, ", ");
}

// PostgreSQL keeps the types that a statement was prepared with, and nobody tells us when such a table is altered.
Statement unprepared(Writer& sql) {
  Statement statement = sql.finish();
  statement.is_reusable = false;
  return statement;
}

Writer& write_targets(Writer& sql, const model::ObjectSchema& object, const std::vector<std::string>& ids,
                      Dialect dialect) {
  write_key_test(sql << " WHERE ", object, column_of(object, object.id()), ids);
  return (sql << value_of(object, object.id(), dialect)).is_one_of(Storage::text, ids);
}

}  // namespace

std::string external_rows(const model::ObjectSchema& object, Dialect dialect) {
  std::string own = fmt::format("{} AS {}", column_of(object, object.id()), kOwnKey);
  for (const model::FieldSchema& field : object.fields) {
    if (dialect == Dialect::postgres && field.storage == Storage::datetime)
      own += fmt::format(", CAST({} AS timestamptz) AS {}", column_of(object, field), own_instant(object, field));
  }
  return fmt::format("(SELECT {}, {} FROM {})", values_of(object, dialect), own, table_of(object));
}

std::string own_instant(const model::ObjectSchema& object, const model::FieldSchema& field) {
  return fmt::format(R"("own {}")", &field - object.fields.data());
}

void write_key_test(Writer& sql, const model::ObjectSchema& object, std::string_view key,
                    const std::vector<std::string>& ids) {
  if (!model::external_table(object)->has_integer_key) {
    // Only SQLite sees a cast where text is cast to text. A column without a type compares numbers as numbers.
    if (sql.is_postgres() || ids.size() != 1) return;
    ((sql << key << " IN (").bind(ids.front()) << ", CAST(").bind(ids.front()) << " AS NUMERIC)) AND ";
    return;
  }
  std::vector<std::string> numbers = ids;
  std::erase_if(numbers, [](const std::string& id) { return !base::parse_integer(id); });
  if (sql.is_postgres()) {
    (sql << key << " = ANY(").bind("{" + base::join(numbers, ",") + "}") << "::bigint[]) AND ";
  } else {
    (sql << key).is_one_of(Storage::number, numbers) << " AND ";
  }
}

Statement insert_external(const plan::Write& write, Dialect dialect) {
  const model::ObjectSchema& object = write.object();
  std::vector<plan::Assignment> values = write.values;
  // An id that the server made up is no integer, so the table must choose one.
  const bool chooses_id = model::external_table(object)->has_integer_key && !base::parse_integer(write.id);
  std::erase_if(values,
                [&](const plan::Assignment& one) { return !one.value || (chooses_id && one.field == &object.id()); });
  Writer sql(dialect);
  sql << "INSERT INTO " << table_of(object);
  std::string_view before = " (";
  for (const plan::Assignment& one : values) sql << std::exchange(before, ", ") << column_of(object, *one.field);
  before = ") VALUES (";
  for (const auto& [field, value] : values) (sql << std::exchange(before, ", ")).bind(*field, value);
  return unprepared(sql << (values.empty() ? " DEFAULT VALUES" : ")") << " RETURNING " << values_of(object, dialect));
}

Statement update_external(const plan::Write& write, Dialect dialect) {
  const model::ObjectSchema& object = write.object();
  std::vector<plan::Assignment> values = write.values;
  if (const model::FieldSchema* version = object.find(model::Role::updated_at)) {
    values.push_back({version, base::format_instant(write.now)});
  }
  Writer sql(dialect);
  if (values.empty()) {
    sql << "SELECT " << values_of(object, dialect) << " FROM " << table_of(object);
    return unprepared(write_targets(sql, object, {write.id}, dialect));
  }
  sql << "UPDATE " << table_of(object);
  std::string_view before = " SET ";
  for (const auto& [field, value] : values) {
    (sql << std::exchange(before, ", ") << column_of(object, *field) << " = ").bind(*field, value);
  }
  return unprepared(write_targets(sql, object, {write.id}, dialect) << " RETURNING " << values_of(object, dialect));
}

Statement delete_external(const model::ObjectSchema& object, const std::vector<std::string>& ids, Dialect dialect) {
  Writer sql(dialect);
  return unprepared(write_targets(sql << "DELETE FROM " << table_of(object), object, ids, dialect));
}

}  // namespace lockstep::sql
