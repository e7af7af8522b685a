#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "model/objects/object.h"
#include "model/validation/issue.h"
#include "repository/repository.h"
#include "store/transaction.h"

// What a change of objects would break in the rows and the items that stay.
namespace lockstep::engine {

// The values that a field had as options, and that the same field of `after` would refuse.
std::vector<std::string> removed_options(const model::FieldSchema& field, const model::ObjectSchema& after);

// Some of those values that records hold. The transaction is one of the object's database. Suspends.
std::vector<std::string> values_in_use(store::Transaction& transaction, const model::ObjectSchema& object,
                                       const model::FieldSchema& field, const std::vector<std::string>& values);

// By the name of each object in `gone`, what would still refer to it, such as "the hook 'x'". `objects` are those that
// remain. The items in `written` are passed over, as they do not stay what the catalog says.
std::map<std::string, std::set<std::string>> find_referrers(const catalog::Catalog& catalog,
                                                            const std::set<std::string>& gone,
                                                            const std::vector<const model::ObjectSchema*>& objects,
                                                            const std::set<repository::Ref>& written);

}  // namespace lockstep::engine
