#pragma once

#include <set>

#include "api/query.h"
#include "plan/condition.h"

namespace lockstep::plan {

// The words of a search, folded. Throws Error for too many, or for text that no store can hold.
std::set<std::string> search_words(std::string_view text);

// Those that a search looks at for this caller, unless it names fewer.
std::vector<const model::FieldSchema*> searched_fields(const Context& context, const model::ObjectSchema& object);

// The rows in which every word occurs in some searched field that the caller may read. Throws Error.
Condition search_rows(const Context& context, const model::ObjectSchema& object, const api::Search& search);

}  // namespace lockstep::plan
