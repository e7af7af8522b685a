#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/metadata/item_rules.h"

// Reading items. Run each through the fence. They throw Error for a refusal.
namespace lockstep::engine {

enum class Drafts { ignore, prefer, only };

struct ItemQuery {
  std::string package;  // Empty for any.
  std::string object;   // Narrows a list of views.
  Drafts drafts = Drafts::ignore;
  std::vector<std::string> languages;
};

struct ItemList {
  json::Object reply;
  std::int64_t seq = 0;  // Of the environment's history, as far as the list reflects it.
};

struct ItemReply {
  json::Object reply;
  std::string variant;     // With the reply itself, all that its entity tag depends on. Empty if it has none.
  std::string tag_prefix;  // How that tag starts, so that If-Match can take it.
};

json::Object list_types(const View& view);
ItemList list_items(View& view, std::string_view type, const ItemQuery& query);
ItemReply get_item(View& view, const ItemPath& path, const ItemQuery& query);
json::Object get_layers(const View& view, const ItemPath& path);
json::Value get_published(const View& view, const ItemPath& path);

// Each filter may be empty.
json::Object list_drafts(View& view, std::string_view type, std::string_view package);
json::Object diagnose(const View& view, std::string_view type, std::string_view package);

// The items of a type that are in force for an organization, with the body of each. Containers of views are not
// among them, since each of their views is.
std::vector<std::pair<const catalog::LiveItem*, const catalog::ItemLayer*>> live_items(const catalog::Catalog& catalog,
                                                                                       std::string_view type,
                                                                                       std::string_view organization);

bool is_packaged_container(const catalog::LiveItem& item, const catalog::ItemLayer& layer);

Error no_such_item(const ItemPath& path, ErrorCode code = errors::kResourceNotFound);
Error no_draft(const repository::Ref& ref);

}  // namespace lockstep::engine
