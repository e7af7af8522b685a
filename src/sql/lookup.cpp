#include "sql/lookup.h"

#include "base/text.h"
#include "sql/email_case.h"
#include "sql/writer.h"

namespace lockstep::sql {
namespace {

// The table may grow a thousandfold during an import, so PostgreSQL must not keep a plan.
Statement planned_anew(Writer& sql) {
  Statement statement = sql.finish();
  statement.is_reusable = !sql.is_postgres();
  return statement;
}

}  // namespace

Statement find_keys(const model::ObjectSchema& object, const std::vector<const model::FieldSchema*>& fields,
                    const std::vector<Key>& keys, const plan::Condition& where, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  std::string columns;
  for (const model::FieldSchema* field : fields) columns += (columns.empty() ? "" : ", ") + column_name(source, *field);
  ((sql << "SELECT count(*), min(id), " << columns << " FROM ").table(object, source) << " WHERE ")
      .condition(where, source);
  const auto cell = [&](std::size_t row, std::size_t column) -> const model::Cell& { return keys[row][column]; };
  if (std::ranges::any_of(fields, [](const model::FieldSchema* field) { return ignores_case(*field); })) {
    const auto is_ascii = [](const model::Cell& part) {
      return !part || base::count_characters(*part) == part->size();
    };
    const bool fits_index =
        std::ranges::all_of(keys, [&](const Key& key) { return std::ranges::all_of(key, is_ascii); });
    const auto expression = fits_index ? as_indexed : as_compared;
    std::vector<std::string> stored;
    std::vector<std::string> given;
    for (const model::FieldSchema* field : fields) {
      given.push_back(expression(*field, "c" + std::to_string(stored.size()), dialect));
      stored.push_back(expression(*field, column_name(source, *field), dialect));
    }
    sql << " AND (" << base::join(stored, ", ") << ") IN (SELECT " << base::join(given, ", ") << " FROM ";
    sql.rows(fields, keys.size(), cell) << ")";
  } else if (fields.size() == 1) {
    std::vector<std::string> values;
    values.reserve(keys.size());
    for (const Key& key : keys) values.push_back(key.front().value());
    (sql << " AND " << columns).is_one_of(fields.front()->storage, values);
  } else {
    (sql << " AND (" << columns << ") IN (SELECT * FROM ").rows(fields, keys.size(), cell) << ")";
  }
  return planned_anew(sql << " GROUP BY " << columns);
}

Statement find_unclear_names(const model::ObjectSchema& object, const model::FieldSchema& field,
                             const plan::Condition& where, const plan::Condition& where_id, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  const int other = sql.new_source();
  const std::string name = column_name(source, field);
  ((sql << "SELECT " << name << " FROM ").table(object, source) << " WHERE " << name << " IS NOT NULL AND ")
      .condition(where, source);
  (sql << " GROUP BY " << name << " HAVING count(*) > 1 OR EXISTS (SELECT 1 FROM ").table(object, other);
  ((sql << " WHERE ").column(other, object.id()) << " = " << name << " AND ").condition(where_id, other) << ")";
  return sql.finish();
}

Statement test_rows(const model::ObjectSchema& object, const plan::Condition& where,
                    const std::vector<plan::Condition>& tests, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  sql << "SELECT id";
  for (const plan::Condition& test : tests) (sql << ", ").condition(test, source);
  return ((sql << " FROM ").table(object, source) << " WHERE ").condition(where, source).finish();
}

Statement find_values(const model::ObjectSchema& object, const model::FieldSchema& field, const plan::Condition& where,
                      std::size_t limit, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  (((sql << "SELECT DISTINCT ").column(source, field) << " FROM ").table(object, source) << " WHERE ")
      .column(source, field);
  return ((sql << " IS NOT NULL AND ").condition(where, source) << " LIMIT ").bind(limit).finish();
}

Statement find_first_id(const model::ObjectSchema& object, const plan::Condition& where, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  ((sql << "SELECT id FROM ").table(object, source) << " WHERE ").condition(where, source) << " ORDER BY id LIMIT 1";
  return sql.finish();
}

Statement count_rows(const model::ObjectSchema& object, const plan::Condition& where, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  return ((sql << "SELECT count(*) FROM ").table(object, source) << " WHERE ").condition(where, source).finish();
}

Statement find_passing(const plan::Check& check, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  ((sql << "SELECT id FROM ").table(*check.target, source) << " WHERE id").is_one_of(model::Storage::text, check.ids);
  return planned_anew((sql << " AND ").condition(check.where, source).on_postgres(" FOR KEY SHARE"));
}

Statement find_outside_policy(const std::vector<const plan::Write*>& writes, std::string_view result, Dialect dialect) {
  const plan::Write& first = *writes.front();
  Writer sql(dialect);
  std::vector<const model::FieldSchema*> fields{&first.object().id()};
  sql << "SELECT " << result << " FROM (SELECT c0 AS \"its place\"";
  for (const plan::Assignment& input : first.policy_inputs) {
    sql << ", c" << std::to_string(fields.size());
    if (input.field->storage == model::Storage::text) sql.on_postgres(" COLLATE \"C\"");
    (sql << " AS ").name(input.field->name);
    fields.push_back(input.field);
  }
  std::vector<model::Cell> places;
  while (places.size() < writes.size()) places.emplace_back(std::to_string(places.size()));
  const auto cell = [&](std::size_t row, std::size_t column) -> const model::Cell& {
    return column == 0 ? places[row] : writes[row]->policy_inputs[column - 1].value;
  };
  const int source = sql.new_source();
  ((sql << " FROM ").rows(fields, writes.size(), cell) << ") AS ").alias(source) << " WHERE ";
  return sql.condition({.op = api::Operator::negation, .children = {first.policy}}, source).finish();
}

}  // namespace lockstep::sql
