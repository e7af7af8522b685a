#include "rest/credentials.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "rest/rest_errors.h"
#include "url/url.h"

namespace lockstep::rest {
namespace {

using auth::Credential;

constexpr std::string_view kSessionCookie = "better-auth.session_token";

// A browser does not say how long a cookie lasts, so this one marks a session cookie that must not be renewed.
constexpr std::string_view kForgetCookie = "better-auth.dont_remember";

std::optional<std::string> cookie_of(const http::Request& request, std::string_view name) {
  for (const std::string_view pair : base::split(request.header("cookie").value_or(""), ';')) {
    const std::size_t mark = pair.find('=');
    if (mark != std::string_view::npos && base::trim(pair.substr(0, mark)) == name)
      return url::percent_decode(base::trim(pair.substr(mark + 1)));
  }
  return std::nullopt;
}

std::optional<Credential> credential_in_headers(const http::Request& request) {
  if (const std::string_view key = request.header("x-api-key").value_or(""); !key.empty())
    return Credential::from_api_key(key);
  const std::string_view authorization = request.header("authorization").value_or("");
  const std::string_view scheme = authorization.substr(0, authorization.find(' '));
  const std::string_view token = base::trim(authorization.substr(scheme.size()));
  if (token.empty()) return std::nullopt;
  if (base::equals_ignoring_case(scheme, "ApiKey")) return Credential::from_api_key(token);
  if (base::equals_ignoring_case(scheme, "Bearer")) return Credential::from_token(url::percent_decode(token));
  return std::nullopt;
}

enum class SentOver { any_connection, https_only };

SentOver transport_for(const http::Request& request) {
  const bool is_secure = request.scheme == "https" || request.header("origin").value_or("").starts_with("https://");
  return is_secure ? SentOver::https_only : SentOver::any_connection;
}

// Without a lifetime, it ends with the browser.
void set_cookie(http::Response& response, std::string_view name, std::string_view value,
                std::optional<std::chrono::seconds> lifetime, SentOver transport) {
  response.headers.emplace_back(
      "Set-Cookie", fmt::format("{}={}; {}Path=/; HttpOnly; SameSite=Lax{}", name, url::percent_encode(value),
                                lifetime ? fmt::format("Max-Age={}; ", lifetime->count()) : "",
                                transport == SentOver::https_only ? "; Secure" : ""));
}

void clear_cookie(http::Response& response, std::string_view name) {
  set_cookie(response, name, "", std::chrono::seconds(0), SentOver::any_connection);
}

}  // namespace

Credential credential_of(const http::Request& request, bool is_foreign) {
  if (std::optional<Credential> shown = credential_in_headers(request)) return std::move(*shown);
  const std::optional<std::string> cookie = cookie_of(request, kSessionCookie);
  if (!cookie) return {};
  if (is_foreign && request.method != "GET" && request.method != "HEAD")
    throw Error(errors::kInvalidOrigin, "A session cookie cannot be used for a write from an origin not in --origins.");
  return Credential::from_signed_token(*cookie);
}

void set_session(http::Response& response, const http::Request& request, std::string_view token, CookieLife life) {
  const std::string signed_token = auth::signed_token(token);
  if (life == CookieLife::remembered) {
    set_cookie(response, kSessionCookie, signed_token, auth::kSessionLifetime, transport_for(request));
    if (cookie_of(request, kForgetCookie)) clear_cookie(response, kForgetCookie);
  } else {
    set_cookie(response, kSessionCookie, signed_token, std::nullopt, transport_for(request));
    set_cookie(response, kForgetCookie, "true", std::nullopt, transport_for(request));
  }
  response.headers.emplace_back("set-auth-token", signed_token);
}

CookieLife cookie_life_of(const http::Request& request) {
  return cookie_of(request, kForgetCookie) ? CookieLife::until_browser_closes : CookieLife::remembered;
}

void renew_cookie(http::Response& response, const http::Request& request) {
  const std::optional<std::string> cookie = cookie_of(request, kSessionCookie);
  const bool is_replaced =
      std::ranges::any_of(response.headers, [](const auto& header) { return header.first == "Set-Cookie"; });
  if (!cookie || is_replaced || cookie_life_of(request) != CookieLife::remembered) return;
  // A page may send a bearer token as well as the cookie.
  const Credential held = Credential::from_signed_token(*cookie);
  if (held.digest != credential_in_headers(request).value_or(held).digest) return;
  set_cookie(response, kSessionCookie, *cookie, auth::kSessionLifetime, transport_for(request));
  response.headers.emplace_back("Cache-Control", "no-store");
}

void clear_session(http::Response& response) { clear_cookie(response, kSessionCookie); }

}  // namespace lockstep::rest
