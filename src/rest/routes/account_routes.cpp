#include "rest/routes/account_routes.h"

#include <algorithm>

#include "http/address.h"

namespace lockstep::rest {

std::string storable_text(const json::Value& body, std::string_view key, ErrorCode refusal) {
  required_text(body, key, refusal);
  return optional_text(body, key, refusal).value();
}

engine::OldKeys old_keys_in(const json::Value& body, ErrorCode refusal) {
  const json::Value& asked = body["revokeApiKeys"];
  if (!asked.is_null() && !asked.is_bool()) throw Error(refusal, "'revokeApiKeys' must be true or false.");
  return asked.is_true() ? engine::OldKeys::revoked : engine::OldKeys::kept;
}

engine::Client client_of(const http::Request& request) {
  return {request.peer, http::network_of(request.peer), std::string(request.header("user-agent").value_or(""))};
}

engine::Slice slice_of(const Exchange& x) {
  return {std::min<std::int64_t>(x.count("limit").value_or(100), 1000), x.count("offset").value_or(0)};
}

}  // namespace lockstep::rest
