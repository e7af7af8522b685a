#pragma once

#include "api/query.h"
#include "plan/condition.h"

namespace lockstep::plan {

// The rows in which every word occurs in some searched field that the caller may read. Throws Error.
Condition search_rows(const Context& context, const model::Object& object, const api::Search& search);

}  // namespace lockstep::plan
