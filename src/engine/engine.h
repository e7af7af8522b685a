#pragma once

#include <string>
#include <vector>

#include "engine/item_writes.h"
#include "engine/records.h"
#include "engine/sessions.h"
#include "engine/users.h"
#include "engine/watches.h"

namespace lockstep::engine {

// Every use case of one replica. Routes enter here, so one place enforces access and one enforces the fence.
struct Engine {
  // `without` holds the kinds of automation that the operator has agreed to go without.
  Engine(replica::Fence& replica_fence, replica::Follower& follower, std::vector<std::string> without)
      : fence(replica_fence), item_writes(fence, std::move(without)), watches(fence, follower) {}

  replica::Fence& fence;  // For the use cases that are functions of a View.
  Passwords passwords;
  Users users{fence, passwords};
  Sessions sessions{fence, passwords};
  Records records{fence};
  ItemWrites item_writes;
  Watches watches;
};

}  // namespace lockstep::engine
