#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::http {

// An IP address. One of IPv4 is held as IPv6 maps it, so both of its spellings are equal.
struct Address {
  std::array<unsigned char, 16> bytes{};

  static std::optional<Address> parse(std::string_view text);

  bool is_v4() const;
  std::string to_string() const;

  // With every bit after the first `bits` cleared.
  Address prefix(std::size_t bits) const;

  bool operator==(const Address&) const = default;
};

struct Network {
  Address first;
  std::size_t bits = 128;

  // In CIDR notation, or one address.
  static std::optional<Network> parse(std::string_view text);

  bool contains(const Address& address) const { return address.prefix(bits) == first; }
};

// What one client is taken to control: its IPv4 address, or the /64 of its IPv6 one.
std::string network_of(std::string_view address);

}  // namespace lockstep::http
