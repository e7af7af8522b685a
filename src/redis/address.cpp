#include "redis/address.h"

#include <stdexcept>

#include "base/text.h"
#include "url/url.h"

namespace lockstep::redis {

ServerAddress parse_address(std::string_view text) {
  constexpr std::string_view kScheme = "redis://";
  if (text.starts_with("rediss://")) throw std::invalid_argument("TLS to Redis is not built; use redis://");
  const auto refusal = [] {
    return std::invalid_argument("write a Redis URL as redis://[[USER]:PASSWORD@]HOST[:PORT]");
  };
  if (!text.starts_with(kScheme)) throw refusal();
  text.remove_prefix(kScheme.size());

  // Generated passwords often hold a `/`, which in a URL would end the host. So they are taken off first.
  ServerAddress address;
  if (const std::size_t at = text.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = text.find(':');
    if (colon > at) throw refusal();
    address.user = url::percent_decode(text.substr(0, colon));
    address.password = url::percent_decode(text.substr(colon + 1, at - colon - 1));
    text.remove_prefix(at + 1);
  }

  const std::optional<url::Url> server = url::parse(std::string(kScheme).append(text));
  if (!server || server->query || server->host.empty() || server->host.find_first_of("# ") != std::string::npos)
    throw refusal();
  if (server->port && !server->port_number()) throw refusal();
  if (server->path.size() > 1 && !base::parse_integer(server->path.substr(1))) throw refusal();
  address.host = server->host;
  address.port = server->port_number().value_or(address.port);
  return address;
}

}  // namespace lockstep::redis
