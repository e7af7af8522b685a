#include "engine/install/caseless_indexes.h"

#include "base/log.h"
#include "engine/metadata/metadata_change.h"
#include "engine/schema/table_fit.h"
#include "model/objects/placement.h"

namespace lockstep::engine {
namespace {

// The tables of other datasources are fitted when they are first used.
std::vector<std::string> objects_lacking_indexes(View& view) {
  std::vector<const model::ObjectSchema*> objects;
  sql::Statements descriptions;
  for (const catalog::LiveItem* item : view.catalog().items("object")) {
    const model::ObjectSchema* object = item->object.get();
    if (object == nullptr || !sql::has_caseless_index(*object)) continue;
    if (!model::datasource_of(*object).empty() || model::external_table(*object) != nullptr) continue;
    objects.push_back(object);
    descriptions.push_back(sql::describe_table(object->name, view.dialect()));
  }
  std::vector<std::string> names;
  if (objects.empty()) return names;
  const std::vector<store::Rows> described = view.query(descriptions);
  for (std::size_t i = 0; i < objects.size(); ++i) {
    const sql::Table table = read_table(described[i]);
    if (table.is_ours && sql::lacks_caseless_index(*objects[i], table)) names.push_back(objects[i]->name);
  }
  return names;
}

}  // namespace

void add_caseless_indexes(replica::Fence& fence) {
  Call call;
  for (const std::string& name : fence.run(call, [](View& view) { return objects_lacking_indexes(view); })) {
    try {
      fence.run(call, [&](View& view) {
        const catalog::LiveItem* item = view.catalog().item("object", name);
        if (item == nullptr || item->object == nullptr) return;
        MetadataChange change(view, "upgrade");
        change.fit_table(item->object);
        change.commit();
      });
    } catch (const Unavailable&) {
      throw;
    } catch (const Error& error) {
      // Something made by hand is in the way, which must not keep the rest from being served.
      log::warn("the e-mail addresses of '{}' are still unique only as they are spelt: {}", name, error.what());
    }
  }
}

}  // namespace lockstep::engine
