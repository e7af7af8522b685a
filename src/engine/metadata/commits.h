#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "engine/metadata/item_writes.h"

// Publishing a package's drafts as one commit, and undoing commits. Each is one change, so it happens whole or not
// at all. Run each function through the fence. They give the reply's data, and throw Error for a refusal.
namespace lockstep::engine {

json::Object publish_drafts(View& view, const ItemWrites& writes, std::string_view package,
                            const std::optional<std::string>& message, Force force);
json::Object discard_drafts(View& view, std::string_view package);

json::Object list_commits(View& view, std::string_view package);
json::Object revert_commit(View& view, const ItemWrites& writes, std::string_view package, std::string_view commit,
                           Force force);

// Reverts every commit after this one, newest first.
json::Object roll_back_to_commit(View& view, const ItemWrites& writes, std::string_view package,
                                 std::string_view commit, Force force);

}  // namespace lockstep::engine
