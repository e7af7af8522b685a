#include "redis/address.h"

#include <stdexcept>

#include "base/text.h"
#include "http/url.h"

namespace lockstep::redis {

ServerAddress parse_address(std::string_view url) {
  constexpr std::string_view kScheme = "redis://";
  if (url.starts_with("rediss://")) throw std::invalid_argument("TLS to Redis is not built; use redis://");
  const auto require = [](bool holds) {
    if (!holds) throw std::invalid_argument("write a Redis URL as redis://[[USER]:PASSWORD@]HOST[:PORT]");
  };
  require(url.starts_with(kScheme));
  url.remove_prefix(kScheme.size());

  ServerAddress address;
  if (const std::size_t at = url.rfind('@'); at != std::string_view::npos) {
    const std::size_t colon = url.find(':');
    require(colon < at);
    address.user = http::percent_decode(url.substr(0, colon));
    address.password = http::percent_decode(url.substr(colon + 1, at - colon - 1));
    url.remove_prefix(at + 1);
  }
  if (const std::size_t slash = url.find('/'); slash != std::string_view::npos) {
    require(slash + 1 == url.size() || base::parse_integer(url.substr(slash + 1)).has_value());
    url = url.substr(0, slash);
  }
  if (const std::size_t colon = url.rfind(':'); colon != std::string_view::npos && !url.ends_with(']')) {
    const std::int64_t port = base::parse_integer(url.substr(colon + 1)).value_or(0);
    require(port > 0 && port <= 65'535);
    address.port = static_cast<int>(port);
    url = url.substr(0, colon);
  }
  address.host = url.starts_with('[') && url.ends_with(']') ? url.substr(1, url.size() - 2) : url;
  require(!address.host.empty() && address.host.find_first_of("?# ") == std::string::npos);
  return address;
}

}  // namespace lockstep::redis
