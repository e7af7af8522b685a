#pragma once

#include <cstdint>
#include <string_view>

#include "engine/metadata/item_rules.h"

// Who tried what on an item, refusals included.
namespace lockstep::engine {

// `code` is "ok", or the refusal's. The lock is as the view has it, from before the operation.
sql::Statement audit_entry(const View& view, const repository::Ref& ref, std::string_view operation,
                           std::string_view code, std::string_view note);

// Newest first. Run it through the fence.
json::Object get_audit(View& view, const ItemPath& path, std::int64_t limit);

}  // namespace lockstep::engine
