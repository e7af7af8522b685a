#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/transaction/database_router.h"
#include "plan/read.h"

namespace lockstep::engine {

// Chooses what an export writes for a reference: the record's title where an import would find that record by it, and
// otherwise its id.
class LinkNames {
 public:
  // Takes a round trip for each object that the shape's references name records of. Call it before localize().
  LinkNames(DatabaseRouter& router, const plan::Context& context, const plan::Shape& shape);

  // `related` is the expanded record, or a list of those.
  json::Value name_of(const model::FieldSchema& reference, const json::Value& related) const;

 private:
  using Titles = std::set<std::string, std::less<>>;

  std::map<const model::FieldSchema*, Titles> unclear_;                          // By the field that holds the titles.
  std::map<const model::FieldSchema*, const model::FieldSchema*> title_fields_;  // By the reference.
};

}  // namespace lockstep::engine
