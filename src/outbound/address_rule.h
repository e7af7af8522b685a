#pragma once

#include <span>

#include "http/address.h"

// Which addresses an app's author may have the server call. The server can reach machines that the author cannot, such
// as its own and its cloud's, so those are closed unless the operator opens them.
namespace lockstep::outbound {

// Whether it is an ordinary address on the internet. An IPv4 address that IPv6 maps is judged as itself. One behind a
// translator or a tunnel (NAT64, 6to4, Teredo) is never public, as the gateway may be inside a private network.
bool is_public(const http::Address& address);

// Whether it is public or in one of the networks.
bool may_call(const http::Address& address, std::span<const http::Network> allowed);

}  // namespace lockstep::outbound
