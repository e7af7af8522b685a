#include "replica/gate.h"

#include <algorithm>

#include <fmt/core.h>

namespace lockstep::replica {

const auth::Caller& admitted_caller(const View& view) {
  const auth::Caller& caller = view.caller();
  if (caller.principal().must_change_password) {
    throw Error(errors::kPasswordExpired, "Change your password first.");
  }
  return caller;
}

const auth::Caller& caller_with(const View& view, std::string_view any_of, ErrorCode refusal) {
  const auth::Caller& caller = admitted_caller(view);
  const auto permissions = base::split(any_of, ' ');
  if (std::ranges::none_of(permissions, [&](std::string_view permission) { return caller.has(permission); })) {
    throw Error(refusal, fmt::format("This needs the permission {}.", base::join(permissions, " or ")));
  }
  return caller;
}

intl::Zone zone_of(const View& view) {
  return view.config().settings.zone().value_or(view.catalog().switches().settings.zone().value_or(intl::Zone()));
}

plan::Context context_of(const View& view) {
  return {view.catalog(), admitted_caller(view), view.now(), zone_of(view), view.secret_key()};
}

}  // namespace lockstep::replica
