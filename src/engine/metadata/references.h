#pragma once

#include "engine/metadata/item_rules.h"

namespace lockstep::engine {

// The live items that mention this one, as far as the caller may see them. Run it through the fence.
json::Object get_references(const View& view, const ItemPath& path);

}  // namespace lockstep::engine
