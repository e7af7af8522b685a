#pragma once

#include <string_view>
#include <vector>

#include "catalog/catalog.h"
#include "json/value.h"
#include "model/validation/issue.h"

namespace lockstep::engine {

// The objects of a catalog, less the server's own.
std::vector<const model::ObjectSchema*> app_objects(const catalog::Catalog& catalog);

// Where a valid body does not fit the catalog's objects, and what else it says in vain.
model::Issues mistakes_in(const catalog::Catalog& catalog, std::string_view type, const json::Value& body);

}  // namespace lockstep::engine
