#pragma once

#include <memory>

#include "net/sync.h"
#include "redis/address.h"
#include "store/bus.h"

namespace lockstep::redis {

// The bus on Redis's publish and subscribe, with a thread of its own. A connection that cannot be made, dies or stalls
// is logged and made anew. The bell must outlive the bus, whose end blocks for as long as a call to Redis may.
std::unique_ptr<store::Bus> open_bus(ServerAddress address, net::Bell& heard);

}  // namespace lockstep::redis
