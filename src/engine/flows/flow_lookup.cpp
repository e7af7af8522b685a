#include "engine/flows/flow_lookup.h"

#include <fmt/core.h>

#include "engine/flows/flow_errors.h"
#include "model/artifact/unsupported.h"

namespace lockstep::engine {

const catalog::LiveItem& require_flow_item(const catalog::Catalog& catalog, std::string_view name) {
  const catalog::LiveItem* item = catalog.item("flow", name);
  if (item == nullptr || item->effective() == nullptr)
    throw Error(errors::kResourceNotFound, fmt::format("There is no flow '{}'.", name));
  return *item;
}

std::shared_ptr<const model::Flow> require_enabled_flow(const catalog::Catalog& catalog, std::string_view name) {
  const catalog::LiveItem& item = require_flow_item(catalog, name);
  if (catalog.is_enabled(item)) return item.flow;
  if (item.flow) throw Error(errors::kFlowDisabled, fmt::format("The flow '{}' is switched off.", name));
  const model::UnsupportedParts parts = model::find_unsupported(item.type, name, item.effective()->body());
  if (!parts.empty()) throw NotBuilt(parts.front().what);
  throw Error(errors::kFlowDisabled, fmt::format("The flow '{}' is broken. {}", name, item.fault));
}

}  // namespace lockstep::engine
