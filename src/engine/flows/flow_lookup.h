#pragma once

#include <memory>
#include <string_view>

#include "catalog/catalog.h"
#include "model/automation/flow.h"

namespace lockstep::engine {

// Throws Error (RESOURCE_NOT_FOUND).
const catalog::LiveItem& require_flow_item(const catalog::Catalog& catalog, std::string_view name);

// Throws Error unless it exists, is sound and is switched on.
std::shared_ptr<const model::Flow> require_enabled_flow(const catalog::Catalog& catalog, std::string_view name);

}  // namespace lockstep::engine
