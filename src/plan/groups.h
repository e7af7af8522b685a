#pragma once

#include <memory>

#include "plan/read.h"

namespace lockstep::plan {

// One column of a grouped result: a key if it has no function, and otherwise an aggregate.
struct Output {
  std::string alias;
  const model::Field* field = nullptr;  // Null to count rows.
  std::string granularity;
  std::string function;
  Condition where;
};

struct Groups {
  const model::Object* object = nullptr;
  Condition where;
  std::vector<Output> outputs;  // The keys come first.

  // The result as if it were an object, with a field for each output. `having` and the order are in its terms.
  std::unique_ptr<model::Object> result;
  Condition having;
  Paging paging;
};

// For a query with a grouping. Throws Error.
Groups for_groups(const Context& context, std::string_view object, const api::ListQuery& query);

}  // namespace lockstep::plan
