#pragma once

#include "engine/records/record_access.h"
namespace lockstep::engine {

// One call on `ctx.api.object(name)`. Suspends, and throws Error for a refusal that the script may catch.
json::Value call_api(UnitOfWork& unit, const plan::Context& context, std::string_view object, std::string_view method,
                     const json::Array& arguments, const AccessTerms& terms);

}  // namespace lockstep::engine
