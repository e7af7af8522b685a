#include "engine/metadata/setup.h"

#include <algorithm>

#include <fmt/format.h>

#include "base/crypto.h"
#include "base/text.h"
#include "engine/metadata/item_rules.h"
#include "engine/metadata/setup_table.h"
#include "model/access/permission_set.h"
#include "model/platform/item_type.h"
#include "store/items.h"

namespace lockstep::engine {
namespace {

constexpr std::size_t kLongestWord = 100;

// The text itself if it is fit for a name. Otherwise a digest keeps it apart from others that look like it.
std::string as_name(const std::string& text, bool (*is_fit)(std::string_view)) {
  if (is_fit(text) && text.size() <= kLongestWord) return text;
  std::string word = base::lower(text.substr(0, kLongestWord - 10));
  std::ranges::replace_if(
      word, [](char c) { return !base::is_alphanumeric(c); }, '_');
  return fmt::format("{}{}_{}", model::is_snake_case(word) ? "" : "n", word,
                     base::hex(base::sha256(text).substr(0, 4)));
}

void add_entry(Setup& setup, const char* type, const json::Value& body) {
  setup[{type, setup_name(type, body)}] = body;
}

void add_packages(Setup& setup, const store::Rows& live, const auth::Caller& caller) {
  std::map<std::string, json::Array> members;
  std::vector<store::SavedItem> packages;
  for (const store::Row row : live) {
    store::SavedItem item = store::read_saved(row);
    if (item.ref.type == "package") {
      packages.push_back(std::move(item));
    } else if (!item.package_id.empty() && why_not_carried(caller, item.ref).empty()) {
      members[item.package_id].emplace_back(item.ref.type + "/" + item.ref.name);
    }
  }
  for (const store::SavedItem& package : packages) {
    add_entry(setup, "package",
              json::Object{{"manifest", package.body["manifest"]},
                           {"enabled", !package.body["enabled"].is_false()},
                           {"items", members[package.ref.name]}});
  }
}

}  // namespace

std::string setup_name(std::string_view type, const json::Value& body) {
  if (type == "package") return as_name(body["manifest"]["id"].string(), model::is_item_name);
  if (type == "position_row") return as_name(body["position"].string(), model::is_item_name);
  const bool is_binding = type == "binding";
  return as_name(body[is_binding ? "position" : "type"].string(), model::is_snake_case) + "." +
         as_name(body[is_binding ? "permissionSet" : "item"].string(), model::is_item_name);
}

sql::Statements select_setup() { return {setup_table::select_all(), store::select_live()}; }

Setup read_setup(std::span<const store::Rows> found, const std::set<std::string>& default_sets,
                 const auth::Caller& caller) {
  Setup setup;
  std::set<std::string> unbound = default_sets;
  for (const store::Row row : found.front()) {
    const auto [kind, first, second, third] = setup_table::read(row);
    if (kind == "position") {
      add_entry(setup, "position_row", json::Object{{"position", first}, {"label", second}, {"description", third}});
    } else if (kind == "off") {
      add_entry(setup, "switch", json::Object{{"type", first}, {"item", second}, {"active", false}});
    } else if (first != "everyone" || unbound.erase(second.value_or("")) == 0) {
      add_entry(setup, "binding", json::Object{{"position", first}, {"permissionSet", second}, {"bound", true}});
    }
  }
  for (const std::string& set : unbound)
    add_entry(setup, "binding", json::Object{{"position", "everyone"}, {"permissionSet", set}, {"bound", false}});
  add_packages(setup, found.back(), caller);
  return setup;
}

std::set<std::string> default_sets_in(const catalog::Catalog& catalog) {
  std::set<std::string> sets;
  for (const catalog::LiveItem* item : catalog.items("permission")) {
    if (item->effective() != nullptr && model::is_for_everyone(item->effective()->body())) sets.insert(item->name);
  }
  return sets;
}

}  // namespace lockstep::engine
