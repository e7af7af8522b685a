#include "http/address.h"

#include <algorithm>

#include <arpa/inet.h>

#include "base/text.h"

namespace lockstep::http {
namespace {

constexpr std::size_t kV4Offset = 12;
constexpr Address kV4Mapped{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF}};

}  // namespace

std::optional<Address> Address::parse(std::string_view text) {
  const std::string terminated(text.substr(0, text.find('%')));  // Without the zone of a link-local address.
  Address address = kV4Mapped;
  if (inet_pton(AF_INET, terminated.c_str(), &address.bytes[kV4Offset]) == 1) return address;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

bool Address::is_v4() const { return prefix(8 * kV4Offset) == kV4Mapped; }

std::string Address::to_string() const {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool is_short = is_v4();
  return inet_ntop(is_short ? AF_INET : AF_INET6, &bytes[is_short ? kV4Offset : 0], text.data(), INET6_ADDRSTRLEN);
}

Address Address::prefix(std::size_t bits) const {
  Address kept = *this;
  for (unsigned char& byte : kept.bytes) {
    const std::size_t taken = std::min<std::size_t>(bits, 8);
    byte = static_cast<unsigned char>(byte & (0xFF00U >> taken));
    bits -= taken;
  }
  return kept;
}

std::optional<Network> Network::parse(std::string_view text) {
  const std::size_t slash = text.find('/');
  const std::optional<Address> address = Address::parse(text.substr(0, slash));
  if (!address) return std::nullopt;
  if (slash == std::string_view::npos) return Network{*address};

  const std::int64_t most = text.find(':') == std::string_view::npos ? 32 : 128;
  const std::int64_t length = base::parse_integer(text.substr(slash + 1)).value_or(-1);
  if (length < 0 || length > most) return std::nullopt;
  const auto bits = static_cast<std::size_t>(128 - most + length);
  return Network{address->prefix(bits), bits};
}

std::string network_of(std::string_view address) {
  const std::optional<Address> parsed = Address::parse(address);
  if (!parsed) return std::string(address);
  return (parsed->is_v4() ? *parsed : parsed->prefix(64)).to_string();
}

}  // namespace lockstep::http
