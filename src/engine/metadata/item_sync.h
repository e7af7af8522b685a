#pragma once

#include "engine/metadata/item_writes.h"

// All of a caller's saved items at once, for those who keep them elsewhere. Both throw Error for a refusal.
namespace lockstep::engine {

// The live rows that the caller's saves would write, from one snapshot. Run it through the fence.
json::Object read_saved_items(View& view);

// Saves and deletes many items in one commit, each only if it is at the version that the request names. A refusal
// lists every item at fault under `failed`. A dry run does all the same work, and rolls it back.
json::Object write_items(replica::Fence& fence, const ItemWrites& writes, Call& call, const json::Value& request);

}  // namespace lockstep::engine
