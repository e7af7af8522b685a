#include "rest/origins.h"

#include <algorithm>

#include "base/text.h"
#include "url/url.h"

namespace lockstep::rest {

std::optional<std::string> Origins::parse(std::string_view text) {
  const std::optional<url::Url> parts = url::parse(text);
  if (!parts || parts->user_info || !url::is_plain_host(parts->host) || !parts->path.empty() || parts->query)
    return std::nullopt;

  std::string origin = base::lower(parts->origin());
  const std::string_view default_port = origin.starts_with("https:") ? ":443" : ":80";
  if (origin.ends_with(default_port)) origin.resize(origin.size() - default_port.size());
  return origin;
}

bool Origins::is_foreign(const http::Request& request) const {
  const std::optional<std::string_view> origin = request.header("origin");
  if (!origin || base::contains(listed_, *origin)) return false;
  // Unless a trusted proxy names the scheme, there may be TLS in front or not.
  const std::string scheme =
      request.scheme.empty() ? std::string(origin->substr(0, origin->find(':'))) : request.scheme;
  const std::optional<std::string> own = parse(scheme + "://" + request.host);
  return !own || own != parse(*origin);
}

void Origins::finish(http::Response& response, const http::Request& request) const {
  http::Pairs& headers = response.headers;
  const auto is_cookie = [](const auto& header) { return header.first == "Set-Cookie"; };
  if (std::ranges::any_of(headers, is_cookie) && is_foreign(request)) std::erase_if(headers, is_cookie);
  if (listed_.empty()) return;

  if (const std::string_view origin = request.header("origin").value_or(""); base::contains(listed_, origin)) {
    std::vector<std::string> exposed;
    for (const auto& header : headers) {
      if (!is_cookie(header)) exposed.push_back(header.first);
    }
    if (!exposed.empty() && !is_preflight(request))
      headers.emplace_back("Access-Control-Expose-Headers", base::join(exposed, ", "));
    headers.emplace_back("Access-Control-Allow-Origin", origin);
    headers.emplace_back("Access-Control-Allow-Credentials", "true");
  }
  headers.emplace_back("Vary", "Origin");
}

bool is_preflight(const http::Request& request) {
  return request.method == "OPTIONS" && request.header("origin") && request.header("access-control-request-method");
}

http::Response preflight_reply(const http::Request& request) {
  http::Response response{.status = 204,
                          .headers = {{"Access-Control-Allow-Methods", "GET, HEAD, POST, PUT, PATCH, DELETE"},
                                      {"Access-Control-Max-Age", "600"},
                                      {"Vary", "Access-Control-Request-Headers"}}};
  if (const auto wanted = request.header("access-control-request-headers"))
    response.headers.emplace_back("Access-Control-Allow-Headers", *wanted);
  return response;
}

}  // namespace lockstep::rest
