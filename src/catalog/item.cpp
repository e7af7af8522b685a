#include "catalog/item.h"

#include <algorithm>
#include <utility>

#include "json/parse.h"
#include "json/write.h"
#include "model/action.h"
#include "model/extension.h"
#include "model/gaps.h"
#include "model/hook.h"
#include "model/system_objects.h"
#include "model/validation.h"

namespace lockstep::catalog {
namespace {

template <typename Predicate>
const Layer* find_layer(const std::vector<Layer>& layers, Predicate matches) {
  const auto layer = std::ranges::find_if(layers, matches);
  return layer == layers.end() ? nullptr : &*layer;
}

void compile(Item& item, const json::Value& body) {
  model::Issues issues;
  if (body["name"].string() != item.name) issues.push_back({"name", "custom", "It is not a definition of this name."});
  for (const model::Gap& gap : model::find_gaps(item.type, item.name, body)) {
    if (gap.kind == model::Gap::Kind::restriction) issues.push_back({gap.path, "not_built", "This is not supported."});
  }
  if (issues.empty()) item.object = model::compile_object(body, issues);
  if (!issues.empty()) item.object = nullptr;
  item.fault = model::summarize(issues);
}

void compile_script_holder(Item& item, const json::Value& body) {
  model::Issues issues;
  if (item.type == "hook") item.hook = std::make_shared<model::Hook>(model::compile_hook(body, issues));
  if (item.type == "action") item.action = std::make_shared<model::Action>(model::compile_action({body, "", issues}));
  if (!issues.empty()) item.action = nullptr;
  for (const model::Gap& gap : model::find_gaps(item.type, item.name, body)) {
    if (gap.kind == model::Gap::Kind::restriction) issues.push_back({gap.path, "not_built", "This is not supported."});
    if (gap.kind == model::Gap::Kind::automation) item.hook = nullptr;
  }
  item.fault = model::summarize(issues);
}

void check_extension(Item& item, const json::Value& body) {
  item.fault = model::summarize(model::validate_item(item.type, item.name, body));
  if (item.fault.empty() && body["extend"].string() != model::extended_object(item.name))
    item.fault = "Its name does not start with that of its object.";
}

}  // namespace

json::Value Layer::body() const { return json::try_parse(text).value_or(nullptr); }

json::Value Layer::own_body() const { return json::try_parse(own_text()).value_or(nullptr); }

const Layer* Item::packaged() const {
  return find_layer(layers, [](const Layer& layer) { return layer.is_packaged; });
}

const Layer* Item::saved(std::string_view organization) const {
  return find_layer(layers,
                    [&](const Layer& layer) { return !layer.is_packaged && layer.organization == organization; });
}

const Layer* Item::effective(std::string_view organization) const {
  if (const Layer* own = saved(organization)) return own;
  if (const Layer* shared = saved("")) return shared;
  return packaged();
}

std::string_view Item::package_of(const Layer& layer) const {
  return layer.package_id.empty() && packaged() != nullptr ? packaged()->package_id : layer.package_id;
}

const model::Issues& Item::issues_of(const Layer& layer) const {
  std::call_once(layer.diagnosis->made, [&] {
    if (!is_built_in && layer.package_id != model::kPlatformPackage)
      layer.diagnosis->issues = model::validate_item(type, name, layer.body());
  });
  return layer.diagnosis->issues;
}

std::shared_ptr<const Item> make_item(std::string type, std::string name, std::vector<Layer> layers) {
  auto item = std::make_shared<Item>(Item{std::move(type), std::move(name), std::move(layers)});
  const Layer* live = item->effective();
  if (live != nullptr && item->type == "object") compile(*item, live->body());
  if (live != nullptr && (item->type == "hook" || item->type == "action")) compile_script_holder(*item, live->body());
  if (live != nullptr && item->type == "package") item->is_disabled = live->body()["enabled"].is_false();
  if (live != nullptr && item->type == "permission") item->has_admin_scope = !live->body()["adminScope"].is_null();
  if (live != nullptr && item->type == "object_extension") check_extension(*item, live->body());
  return item;
}

std::shared_ptr<const Item> extend(const Item& object, const std::vector<const Item*>& extensions) {
  const auto item = std::make_shared<Item>(Item{object.type, object.name});
  for (const Layer& old : object.layers) {
    Layer& layer = item->layers.emplace_back(Layer{old.is_packaged, old.organization, old.package_id, old.own_text()});
    if (extensions.empty() || !layer.body().is_object()) continue;
    layer.unextended =
        std::exchange(layer.text, json::to_string(model::with_extensions(layer.body(), bodies_of(extensions))));
  }
  const auto broken = std::ranges::find_if(extensions, [](const Item* one) { return !one->fault.empty(); });
  if (broken != extensions.end()) {
    item->fault = "Its extension '" + (*broken)->name + "' is broken. " + (*broken)->fault;
  } else if (const Layer* live = item->effective()) {
    compile(*item, live->body());
  }
  return item;
}

json::Array bodies_of(const std::vector<const Item*>& items) {
  json::Array bodies;
  for (const Item* item : items) bodies.push_back(item->effective()->body());
  return bodies;
}

}  // namespace lockstep::catalog
