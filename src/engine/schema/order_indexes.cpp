#include "engine/schema/order_indexes.h"

#include "engine/schema/table_fit.h"
#include "model/objects/placement.h"
#include "sql/order_index.h"

namespace lockstep::engine {
namespace {

using Ask = base::FunctionRef<std::vector<store::Rows>(const sql::Statements&)>;

std::vector<const model::ObjectSchema*> objects_with_order(const catalog::Catalog& catalog) {
  std::vector<const model::ObjectSchema*> objects;
  for (const catalog::LiveItem* item : catalog.items("object")) {
    const model::ObjectSchema* object = item->object.get();
    if (object == nullptr || !model::datasource_of(*object).empty()) continue;
    const auto is_ordered = [&](const model::FieldSchema& field) { return sql::has_order_index(*object, field); };
    if (std::ranges::any_of(object->fields, is_ordered)) objects.push_back(object);
  }
  return objects;
}

// If not, the object was edited by hand, and waits to be saved again.
bool has_indexed_columns(const model::ObjectSchema& object, const sql::Table& table, sql::Dialect dialect) {
  return std::ranges::all_of(object.fields, [&](const model::FieldSchema& field) {
    const auto column = table.columns.find(field.name);
    return !field.indexed ||
           (column != table.columns.end() && sql::storage_of(column->second, dialect) == field.storage);
  });
}

sql::Statements renewal_steps(const std::vector<const model::ObjectSchema*>& objects, sql::Dialect dialect, Ask ask) {
  sql::Statements descriptions;
  for (const model::ObjectSchema* object : objects) descriptions.push_back(sql::describe_table(object->name, dialect));
  const std::vector<store::Rows> described = ask(descriptions);
  sql::Statements steps;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    const model::ObjectSchema& object = *objects[i];
    sql::Table table = read_table(described[i]);
    if (!has_indexed_columns(object, table, dialect)) continue;
    const std::size_t earlier = steps.size();
    append(steps, sql::drop_order_indexes(object, table, dialect));
    append(steps, sql::add_order_indexes(object, table, dialect));
    const bool is_altered = steps.size() > earlier;
    for (const model::FieldSchema& field : object.fields) {
      if (dialect != sql::Dialect::sqlite || !sql::has_order_index(object, field)) continue;
      if (is_altered || !ask({sql::find_stale_key(object, field)}).front().empty())
        steps.push_back(sql::renew_keys(object, field));
    }
  }
  return steps;
}

}  // namespace

void renew_order_indexes(replica::Fence& fence) {
  replica::Call call;
  fence.run(call, [](replica::View& view) {
    const std::vector<const model::ObjectSchema*> objects = objects_with_order(view.catalog());
    const auto read = [&](const sql::Statements& statements) { return view.query(statements); };
    if (objects.empty() || renewal_steps(objects, view.dialect(), read).empty()) return;
    // Another replica may be doing the same.
    store::Transaction& transaction = view.begin(store::Lock::exclusive);
    const auto read_locked = [&](const sql::Statements& statements) { return transaction.round(statements); };
    transaction.commit(renewal_steps(objects, view.dialect(), read_locked));
  });
}

}  // namespace lockstep::engine
