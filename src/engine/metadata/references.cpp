#include "engine/metadata/references.h"

#include <set>

#include <fmt/core.h>

#include "engine/metadata/item_reads.h"
#include "engine/metadata/presenter.h"

namespace lockstep::engine {
namespace {

class Finder {
 public:
  Finder(std::string_view type, std::string_view name) : name_(name), keys_(fmt::format("{0} {0}Name", type)) {
    if (const std::string_view more = model::item_type(type).named_under; !more.empty()) keys_.append(" ").append(more);
  }

  // Paths, each with the key that holds the name.
  std::set<std::pair<std::string, std::string>> find_in(const json::Value& body) {
    walk(body, "", "");
    return std::exchange(found_, {});
  }

 private:
  void walk(const json::Value& value, const std::string& path, const std::string& key) {
    const bool names_items = base::has_word(keys_, key);
    if (names_items && value.is_string() && value.string() == name_) found_.emplace(path, key);
    if (names_items && key.ends_with('s') && value.object().find(name_) != nullptr) found_.emplace(path + "{key}", key);
    for (const json::Value& element : value.array()) walk(element, path + "[]", key);
    for (const auto& [inner, member] : value.object())
      walk(member, path.empty() ? inner : fmt::format("{}.{}", path, inner), inner);
  }

  std::string_view name_;
  std::string keys_;
  std::set<std::pair<std::string, std::string>> found_;
};

}  // namespace

json::Object get_references(const View& view, const ItemPath& path) {
  const Presenter presenter(view);
  const repository::Ref ref = ref_for(view.caller(), path);
  Finder finder(ref.type, ref.name);
  json::Array references;
  for (const model::ItemType& type : model::item_types()) {
    if (type.writes == model::Writes::listing_only) continue;
    for (const auto& [item, layer] : live_items(view.catalog(), type.name, presenter.organization())) {
      if (item->type == ref.type && item->name == ref.name) continue;
      const json::Value body = presenter.visible(item->type, layer->body());
      for (const auto& [where, key] : finder.find_in(body)) {
        json::Object reference{
            {"type", item->type}, {"name", item->name}, {"path", where}, {"kind", item->type + " " + key}};
        if (body["label"].is_string()) reference.set("label", body["label"]);
        references.emplace_back(std::move(reference));
      }
    }
  }
  return {{"references", std::move(references)}};
}

}  // namespace lockstep::engine
