#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/limits.h"
#include "base/text.h"
#include "http/message.h"
#include "json/value.h"
#include "replica/gate.h"

namespace lockstep::engine {
class Engine;
}  // namespace lockstep::engine

namespace lockstep::rest {

// One request, as a route's handler sees it. The accessors throw Error for what cannot be read.
struct Exchange {
  const http::Request& request;
  engine::Engine& engine;  // A route includes engine/engine.h, and the header of each use case that it calls.
  replica::Fence& fence;
  const api::Limits& limits;
  std::vector<std::string> params;  // The path's variable segments, decoded.
  http::Pairs query;
  engine::Call call;

  // Refuses any query parameter but these, which have single spaces between them.
  void allow_only(std::string_view names) const;

  // For a write that cannot check a version. Throws Error if one was sent.
  void refuse_if_match() const;

  // An absent parameter reads as empty, as false, and as nothing.
  std::string text(std::string_view name) const;
  std::string one_of(std::string_view name, std::string_view words) const;
  bool flag(std::string_view name) const { return base::has_word("true 1", one_of(name, "true false 1 0")); }
  std::optional<std::int64_t> count(std::string_view name) const;

  json::Value body() const;

  // A JSON object, where an empty body counts as {}.
  json::Value optional_body() const;

  // The tags of Accept-Language by falling weight or, without any, ?locale.
  std::vector<std::string> languages() const;

  // Runs a use case that is a function of a View.
  template <typename UseCase>
  auto run(const UseCase& use_case) {
    return fence.run(call, use_case);
  }

  // The same, for one that also answers strangers. A session may have lapsed, but a key that is not valid is 401.
  template <typename UseCase>
  auto run_for_anyone(const UseCase& use_case) {
    return run([&](engine::View& view) {
      if (request.header("x-api-key") || call.credential.is_api_key()) view.caller();
      return use_case(view);
    });
  }
};

// The text under a key of a body, which must be there.
const std::string& required_text(const json::Value& body, std::string_view key, ErrorCode refusal);
std::optional<std::string> optional_text(const json::Value& body, std::string_view key, ErrorCode refusal);

http::Response reply(const json::Value& body, int status = 200);

// {"success": true, "data": …}
http::Response wrapped(json::Value data, int status = 200);

http::Response redirect(int status, std::string_view location);

// All that a client is told of an exception that is no Error.
Error server_fault();

}  // namespace lockstep::rest
