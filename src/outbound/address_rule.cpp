#include "outbound/address_rule.h"

#include <algorithm>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace lockstep::outbound {
namespace {

std::vector<http::Network> parse_networks(std::initializer_list<std::string_view> texts) {
  std::vector<http::Network> networks;
  for (const std::string_view text : texts) networks.push_back(http::Network::parse(text).value());
  return networks;
}

bool is_in(std::span<const http::Network> networks, const http::Address& address) {
  return std::ranges::any_of(networks, [&](const http::Network& network) { return network.contains(address); });
}

}  // namespace

bool is_public(const http::Address& address) {
  // The rest of IPv6 is unassigned, or is loopback, NAT64, unique-local, link-local or multicast.
  static const std::vector<http::Network> kUnicast = parse_networks({"0.0.0.0/0", "2000::/3"});
  static const std::vector<http::Network> kSpecial = parse_networks({
      "0.0.0.0/8",        // Unspecified, which Linux takes for this machine.
      "10.0.0.0/8",       // Private.
      "100.64.0.0/10",    // Carrier-grade NAT.
      "127.0.0.0/8",      // Loopback.
      "169.254.0.0/16",   // Link-local.
      "172.16.0.0/12",    // Private.
      "192.0.0.0/24",     // Protocol assignments.
      "192.0.2.0/24",     // Documentation.
      "192.88.99.0/24",   // 6to4 relays.
      "192.168.0.0/16",   // Private.
      "198.18.0.0/15",    // Benchmarks.
      "198.51.100.0/24",  // Documentation.
      "203.0.113.0/24",   // Documentation.
      "224.0.0.0/4",      // Multicast.
      "240.0.0.0/4",      // Reserved, and broadcast.
      "2001::/23",        // Protocol assignments, Teredo among them.
      "2001:db8::/32",    // Documentation.
      "2002::/16",        // 6to4.
      "3fff::/20",        // Documentation.
  });
  return is_in(kUnicast, address) && !is_in(kSpecial, address);
}

bool may_call(const http::Address& address, std::span<const http::Network> allowed) {
  return is_public(address) || is_in(allowed, address);
}

}  // namespace lockstep::outbound
