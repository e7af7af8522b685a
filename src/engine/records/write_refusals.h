#pragma once

#include "api/refusal.h"
#include "plan/write.h"

// How a write is refused for what only the database can tell.
namespace lockstep::engine {

// `bad_ids` has, for each of the write's checks, the first id that failed it. At least one did.
[[noreturn]] void refuse_checks(const plan::Write& write, const std::vector<model::Cell>& bad_ids);

// `fields` is empty if they are not known.
[[noreturn]] void refuse_duplicate(const std::vector<std::string>& fields);

[[noreturn]] void refuse_row_access();
[[noreturn]] void refuse_outside_policy();

}  // namespace lockstep::engine
