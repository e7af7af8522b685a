#include "engine/metadata/mistakes.h"

#include "model/objects/object.h"
#include "model/platform/item_type.h"

namespace lockstep::engine {

std::vector<const model::ObjectSchema*> app_objects(const catalog::Catalog& catalog) {
  std::vector<const model::ObjectSchema*> objects;
  for (const catalog::LiveItem* item : catalog.items("object")) {
    if (item->object && !item->is_built_in) objects.push_back(item->object.get());
  }
  return objects;
}

model::Issues mistakes_in(const catalog::Catalog& catalog, std::string_view type, const json::Value& body) {
  const model::ItemType& described = model::item_type(type);
  const auto find = [&](std::string_view name) { return catalog.object(name); };
  const auto all = [&] { return app_objects(catalog); };
  model::Issues issues;
  if (described.check_with_objects != nullptr) described.check_with_objects(body, find, issues);
  if (described.find_mistakes != nullptr) described.find_mistakes(body, find, all, issues);
  return issues;
}

}  // namespace lockstep::engine
