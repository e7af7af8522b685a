#pragma once

#include "base/error.h"
#include "plan/context.h"
#include "replica/fence.h"

namespace lockstep::replica {

// The caller, who must be signed in and not be due to change their password. Throws Error.
const auth::Caller& admitted_caller(const View& view);

// The same, holding at least one of these system permissions, which have single spaces between them.
const auth::Caller& caller_with(const View& view, std::string_view any_of, ErrorCode refusal);

// That of the localization settings.
intl::Zone zone_of(const View& view);

// What the admitted caller's plans are made from.
plan::Context context_of(const View& view);

}  // namespace lockstep::replica

// Every use case starts with these, so the engine names them without a prefix.
namespace lockstep::engine {
using replica::admitted_caller;
using replica::Call;
using replica::caller_with;
using replica::context_of;
using replica::View;
using replica::zone_of;
}  // namespace lockstep::engine
