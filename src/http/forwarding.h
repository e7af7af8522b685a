#pragma once

#include <span>
#include <string>

#include "http/address.h"
#include "http/message.h"

namespace lockstep::http {

// Sets the request's peer, scheme and host. X-Forwarded-For, -Proto and -Host count only if the socket's peer is
// trusted. The client is then the last address in the chain that is not: any before it are the client's own claims.
void trace_source(Request& request, const std::string& socket_peer, std::span<const Network> trusted);

}  // namespace lockstep::http
