#include "engine/metadata/losses.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.h"
#include "engine/metadata/item_reads.h"
#include "engine/schema/table_fit.h"
#include "model/automation/flow.h"
#include "model/platform/item_type.h"
#include "sql/ddl.h"
#include "sql/retype.h"
#include "store/items.h"

namespace lockstep::engine {
namespace {

// The objects that an item cannot work without: those that judging it looks for.
std::set<std::string> objects_needed(const catalog::Catalog& catalog, const model::ItemType& type,
                                     const json::Value& body) {
  std::set<std::string> names;
  const auto find = [&](std::string_view name) { return catalog.object(*names.emplace(name).first); };
  const auto none = [] { return std::vector<const model::ObjectSchema*>(); };
  model::Issues issues;
  type.find_mistakes(body, find, none, issues);
  return names;
}

}  // namespace

std::vector<std::string> removed_options(const model::FieldSchema& field, const model::ObjectSchema& after) {
  const model::FieldSchema* now = after.find(field.name);
  if (now == nullptr || now->options.empty()) return {};
  std::set<std::string_view> kept;
  for (const model::Option& option : now->options) kept.insert(option.value);
  std::vector<std::string> removed;
  for (const model::Option& option : field.options) {
    if (!kept.contains(option.value)) removed.push_back(option.value);
  }
  return removed;
}

std::vector<std::string> values_in_use(store::Transaction& transaction, const model::ObjectSchema& object,
                                       const model::FieldSchema& field, const std::vector<std::string>& values) {
  const sql::Dialect dialect = transaction.dialect();
  const sql::Table table = read_table(transaction.round({sql::describe_table(object.name, dialect)}).front());
  const auto column = table.columns.find(field.name);
  if (column == table.columns.end() || sql::storage_of(column->second, dialect) != field.storage) return {};
  const store::Rows rows = transaction.round({sql::select_held_values(object, field, values, dialect)}).front();
  std::vector<std::string> held;
  for (const store::Row row : rows) held.push_back(row.text(0));
  return held;
}

std::map<std::string, std::set<std::string>> find_referrers(const catalog::Catalog& catalog,
                                                            const std::set<std::string>& gone,
                                                            const std::vector<const model::ObjectSchema*>& objects,
                                                            const std::set<repository::Ref>& written) {
  std::map<std::string, std::set<std::string>> referrers;
  for (const model::ObjectSchema* object : objects) {
    for (const model::FieldSchema& field : object->fields) {
      const std::string& target = field.summary ? field.summary->object : field.reference;
      if (gone.contains(target)) referrers[target].insert(fmt::format("the field '{}.{}'", object->name, field.name));
    }
  }
  for (const model::ItemType& type : model::item_types()) {
    if (type.name == "object" || (type.find_mistakes == nullptr && type.name != "flow")) continue;
    for (const catalog::LiveItem* item : catalog.items(type.name)) {
      for (const catalog::ItemLayer& layer : item->layers) {
        if (written.contains({store::org_of(layer.organization), item->type, item->name})) continue;
        if (item->effective(layer.organization) != &layer || is_packaged_container(*item, layer)) continue;
        std::set<std::string> needed;
        if (item->flow) needed.insert(item->flow->trigger.object);
        if (type.find_mistakes != nullptr) needed = objects_needed(catalog, type, layer.body());
        for (const std::string& name : needed) {
          if (gone.contains(name)) referrers[name].insert(fmt::format("the {} '{}'", item->type, item->name));
        }
      }
    }
  }
  return referrers;
}

}  // namespace lockstep::engine
