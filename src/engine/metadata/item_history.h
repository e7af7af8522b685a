#pragma once

#include <cstdint>
#include <optional>

#include "engine/metadata/item_rules.h"

// The past of one item, in the caller's scope. Run each through the fence. They throw Error for a refusal.
namespace lockstep::engine {

json::Object get_history(View& view, const ItemPath& path, const repository::HistoryRange& range);

// `to` defaults to the newest version that the caller may see, and `from` to the one before `to`.
json::Object get_diff(View& view, const ItemPath& path, std::optional<std::int64_t> from,
                      std::optional<std::int64_t> to);

Error no_such_version(const repository::Ref& ref, std::int64_t version);

}  // namespace lockstep::engine
