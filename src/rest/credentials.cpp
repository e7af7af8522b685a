#include "rest/credentials.h"

#include <fmt/core.h>

#include "engine/sessions.h"
#include "http/url.h"

namespace lockstep::rest {
namespace {

constexpr std::string_view kCookie = "better-auth.session_token=";
constexpr std::string_view kAttributes = "Path=/; HttpOnly; SameSite=Lax";

bool is_from_other_origin(const http::Request& request) {
  const auto origin = request.header("origin");
  if (!origin) return false;
  const std::size_t scheme = origin->find("://");
  return scheme == std::string_view::npos ||
         !base::equals_ignoring_case(origin->substr(scheme + 3), request.header("host").value_or(""));
}

}  // namespace

auth::Credential credential_of(const http::Request& request) {
  if (const auto authorization = request.header("authorization")) {
    constexpr std::string_view kScheme = "Bearer ";
    if (base::equals_ignoring_case(authorization->substr(0, kScheme.size()), kScheme)) {
      return auth::Credential::from_token(http::percent_decode(base::trim(authorization->substr(kScheme.size()))));
    }
  }
  for (const std::string_view pair : base::split(request.header("cookie").value_or(""), ';')) {
    if (!base::trim(pair).starts_with(kCookie)) continue;
    if (request.method != "GET" && request.method != "HEAD" && is_from_other_origin(request)) {
      throw Error(errors::kInvalidOrigin, "A session cookie cannot be used for a write from another origin.");
    }
    return auth::Credential::from_signed_token(http::percent_decode(base::trim(pair).substr(kCookie.size())));
  }
  return {};
}

void set_session(http::Response& response, const http::Request& request, std::string_view token, bool remembered) {
  const std::string signed_token = auth::signed_token(token);
  const std::string lifetime =
      remembered ? fmt::format("Max-Age={}; ", std::chrono::seconds(engine::kSessionLifetime).count()) : "";
  const bool is_secure = request.header("origin").value_or("").starts_with("https://");
  response.headers.emplace_back("Set-Cookie", fmt::format("{}{}; {}{}{}", kCookie, http::percent_encode(signed_token),
                                                          lifetime, kAttributes, is_secure ? "; Secure" : ""));
  response.headers.emplace_back("set-auth-token", signed_token);
  response.headers.emplace_back("Cache-Control", "no-store");
}

void clear_session(http::Response& response) {
  response.headers.emplace_back("Set-Cookie", fmt::format("{}; Max-Age=0; {}", kCookie, kAttributes));
}

}  // namespace lockstep::rest
