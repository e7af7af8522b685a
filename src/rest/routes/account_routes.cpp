#include "rest/routes/account_routes.h"

#include <algorithm>

#include "http/address.h"

namespace lockstep::rest {

std::string storable_text(const json::Value& body, std::string_view key, ErrorCode refusal) {
  required_text(body, key, refusal);
  return optional_text(body, key, refusal).value();
}

engine::Client client_of(const http::Request& request) {
  return {request.peer, http::network_of(request.peer), std::string(request.header("user-agent").value_or(""))};
}

engine::Slice slice_of(const Exchange& x) {
  return {std::min<std::int64_t>(x.count("limit").value_or(100), 1000), x.count("offset").value_or(0)};
}

}  // namespace lockstep::rest
