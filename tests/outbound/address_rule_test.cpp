#include "outbound/address_rule.h"

#include <vector>

#include <gtest/gtest.h>

#include "base/text.h"

// These only classify. No socket is opened.
namespace lockstep::outbound {
namespace {

http::Address address(std::string_view text) { return http::Address::parse(text).value(); }

TEST(AddressRule, TellsPublicAddressesFromTheRest) {
  struct AddressCase {
    std::string_view kind;
    std::string_view addresses;
    bool is_public;
  };
  const std::vector<AddressCase> cases{
      {"unspecified", "0.0.0.0 0.255.255.255 ::", false},
      {"loopback", "127.0.0.1 127.255.255.255 ::1", false},
      {"private", "10.0.0.0 10.255.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255", false},
      {"link-local", "169.254.0.0 169.254.255.255 fe80::1 febf::1", false},
      {"carrier-grade NAT", "100.64.0.0 100.127.255.255", false},
      {"multicast", "224.0.0.0 239.255.255.255 ff02::1", false},
      {"reserved", "240.0.0.0 255.255.255.255 192.0.0.1 198.18.0.0 198.19.255.255 100::1 4000::", false},
      {"documentation", "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 3fff::1", false},
      {"unique-local and site-local", "fc00::1 fdff::1 fec0::1", false},
      {"mapped or compatible", "::ffff:127.0.0.1 ::ffff:a00:1 ::127.0.0.1 ::ffff:0:a00:1", false},
      {"NAT64", "64:ff9b::10.0.0.1 64:ff9b::11.0.0.1 64:ff9b:1::1", false},
      {"6to4 and Teredo", "2002:7f00:1:: 2002:b00:1:: 192.88.99.1 2001::1", false},
      {"just below a range", "9.255.255.255 100.63.255.255 126.255.255.255 172.15.255.255 223.255.255.255", true},
      {"just above a range", "1.0.0.0 11.0.0.0 100.128.0.0 169.255.0.0 172.32.0.0 192.169.0.0 198.20.0.0", true},
      {"IPv6", "2001:200:: 2003:: 2a00::1 ::ffff:11.0.0.1", true},
  };
  for (const AddressCase& each : cases) {
    for (const std::string_view text : base::split(each.addresses, ' ')) {
      EXPECT_EQ(is_public(address(text)), each.is_public) << each.kind << ": " << text;
    }
  }
}

TEST(AddressRule, OpensOnlyTheAllowedNetworks) {
  const std::vector allowed{http::Network::parse("10.1.0.0/16").value()};
  EXPECT_TRUE(may_call(address("10.1.2.3"), allowed));
  EXPECT_TRUE(may_call(address("11.0.0.1"), allowed));
  EXPECT_FALSE(may_call(address("10.2.0.0"), allowed));
  EXPECT_FALSE(may_call(address("64:ff9b::10.1.2.3"), allowed));
}

}  // namespace
}  // namespace lockstep::outbound
