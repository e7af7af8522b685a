#pragma once

#include <set>

#include "base/error.h"
#include "catalog/catalog.h"
#include "repository/repository.h"

// What saving one item and saving many have in common.
namespace lockstep::engine {

// Throws Error (DESTRUCTIVE_CHANGE) for a body that needs `force`.
void check_harmless(const catalog::Catalog& catalog, const repository::Ref& ref, const json::Value& body);

// What a first overlay was most likely copied from.
json::Value body_under(const catalog::Catalog& catalog, const repository::Ref& ref);

// Whether it is the item's own state that refuses, which earns an audit entry.
bool is_audited(ErrorCode refusal);

// The field rules and row policies of the catalog's sets that a change of an object leaves without their field. `after`
// is null if the object goes. The sets among `replaced` change with it, and are left out.
model::Issues orphaned_rules(const catalog::Catalog& catalog, const model::ObjectSchema& before,
                             const model::ObjectSchema* after, const std::set<repository::Ref>& replaced = {});

}  // namespace lockstep::engine
