#pragma once

#include "base/error.h"
#include "plan/context.h"
#include "replica/fence.h"

namespace lockstep::engine {

using replica::Call;
using replica::View;

// The caller, who must be signed in and not be due to change their password. Throws Error.
const auth::Caller& admitted_caller(const View& view);

// The same, holding at least one of these system permissions, which have single spaces between them.
const auth::Caller& caller_with(const View& view, std::string_view any_of, ErrorCode refusal);

// That of the localization settings.
intl::Zone zone_of(const View& view);

// What the admitted caller's plans are made from.
plan::Context context_of(const View& view);

// Throws an Error in place of the store's complaint about a table, and any other complaint as it is.
[[noreturn]] void rethrow_for(std::string_view object, const store::SqlError& error);

// Runs a use case on the records of an object in the fence. The attempt takes a View and a plan::Context.
template <typename Attempt>
auto run_on(replica::Fence& fence, Call& call, std::string_view object, const Attempt& attempt) {
  return fence.run(call, [&](View& view) {
    try {
      return attempt(view, context_of(view));
    } catch (const store::SqlError& error) {
      rethrow_for(object, error);
    }
  });
}

}  // namespace lockstep::engine
