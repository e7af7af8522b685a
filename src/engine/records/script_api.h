#pragma once

#include "engine/transaction/unit_of_work.h"

namespace lockstep::engine {

// One call on `ctx.api.object(name)`, in the unit's transaction. A write fires hooks and rules, and is undone as a
// whole if it is refused. With `locks_reads`, the records that it finds stay as they are until the commit.
// Suspends, and throws Error for a refusal that the script may catch.
json::Value call_api(UnitOfWork& unit, const plan::Context& context, std::string_view object, std::string_view method,
                     const json::Array& arguments, bool locks_reads);

}  // namespace lockstep::engine
