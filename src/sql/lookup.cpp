#include "sql/lookup.h"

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

Statement find_keys(const model::Object& object, const std::vector<const model::Field*>& fields,
                    const std::vector<Key>& keys, const plan::Condition& where, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  std::string columns;
  for (const model::Field* field : fields) columns += (columns.empty() ? "" : ", ") + column_name(source, *field);
  ((sql << "SELECT count(*), min(id), " << columns << " FROM ").table(object, source) << " WHERE ")
      .condition(where, source);
  if (fields.size() == 1) {
    std::vector<std::string> values;
    values.reserve(keys.size());
    for (const Key& key : keys) values.push_back(key.front().value());
    (sql << " AND " << columns).is_one_of(fields.front()->storage, values);
  } else {
    const auto cell = [&](std::size_t row, std::size_t column) -> const model::Cell& { return keys[row][column]; };
    (sql << " AND (" << columns << ") IN (SELECT * FROM ").rows(fields, keys.size(), cell) << ")";
  }
  return planned_anew(sql << " GROUP BY " << columns);
}

Statement find_passing(const plan::Check& check, Dialect dialect) {
  Writer sql(dialect);
  const int source = sql.new_source();
  ((sql << "SELECT id FROM ").table(*check.target, source) << " WHERE id").is_one_of(model::Storage::text, check.ids);
  return planned_anew((sql << " AND ").condition(check.where, source).on_postgres(" FOR KEY SHARE"));
}

}  // namespace lockstep::sql
