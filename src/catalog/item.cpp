#include "catalog/item.h"

#include <algorithm>
#include <utility>

#include "json/parse.h"
#include "json/write.h"
#include "model/objects/extension.h"
#include "model/platform/item_type.h"
#include "model/platform/system_objects.h"
#include "model/validation/validation.h"

namespace lockstep::catalog {
namespace {

template <typename Predicate>
const ItemLayer* find_layer(const std::vector<ItemLayer>& layers, Predicate matches) {
  const auto layer = std::ranges::find_if(layers, matches);
  return layer == layers.end() ? nullptr : &*layer;
}

void compile(LiveItem& item) {
  const auto compile_body = model::item_type(item.type).compile;
  const ItemLayer* live = item.effective();
  if (compile_body != nullptr && live != nullptr) compile_body(item.name, live->body(), item);
}

}  // namespace

json::Value ItemLayer::body() const { return json::try_parse(text).value_or(nullptr); }

json::Value ItemLayer::own_body() const { return json::try_parse(own_text()).value_or(nullptr); }

const ItemLayer* LiveItem::packaged() const {
  return find_layer(layers, [](const ItemLayer& layer) { return layer.is_packaged; });
}

const ItemLayer* LiveItem::saved(std::string_view organization) const {
  return find_layer(layers,
                    [&](const ItemLayer& layer) { return !layer.is_packaged && layer.organization == organization; });
}

const ItemLayer* LiveItem::effective(std::string_view organization) const {
  if (const ItemLayer* own = saved(organization)) return own;
  if (const ItemLayer* shared = saved("")) return shared;
  return packaged();
}

std::string_view LiveItem::package_of(const ItemLayer& layer) const {
  return layer.package_id.empty() && packaged() != nullptr ? packaged()->package_id : layer.package_id;
}

const model::Issues& LiveItem::issues_of(const ItemLayer& layer) const {
  std::call_once(layer.diagnosis->made, [&] {
    if (!is_built_in && layer.package_id != model::kPlatformPackage)
      layer.diagnosis->issues = model::validate_item(type, name, layer.body());
  });
  return layer.diagnosis->issues;
}

std::shared_ptr<const LiveItem> make_item(std::string type, std::string name, std::vector<ItemLayer> layers) {
  auto item = std::make_shared<LiveItem>(LiveItem{{}, std::move(type), std::move(name), std::move(layers)});
  compile(*item);
  return item;
}

std::shared_ptr<const LiveItem> extend(const LiveItem& object, const std::vector<const LiveItem*>& extensions) {
  const auto item = std::make_shared<LiveItem>(LiveItem{{}, object.type, object.name});
  for (const ItemLayer& old : object.layers) {
    ItemLayer& layer =
        item->layers.emplace_back(ItemLayer{old.is_packaged, old.organization, old.package_id, old.own_text()});
    if (extensions.empty() || !layer.body().is_object()) continue;
    layer.unextended =
        std::exchange(layer.text, json::to_string(model::with_extensions(layer.body(), bodies_of(extensions))));
  }
  const auto broken = std::ranges::find_if(extensions, [](const LiveItem* one) { return !one->fault.empty(); });
  if (broken != extensions.end()) {
    item->fault = "Its extension '" + (*broken)->name + "' is broken. " + (*broken)->fault;
  } else {
    compile(*item);
  }
  return item;
}

json::Array bodies_of(const std::vector<const LiveItem*>& items) {
  json::Array bodies;
  for (const LiveItem* item : items) bodies.push_back(item->effective()->body());
  return bodies;
}

}  // namespace lockstep::catalog
