#include "engine/engine.h"

namespace lockstep::engine {

Engine::Engine(replica::Fence& replica_fence, replica::Follower& follower, std::vector<std::string> without,
               const api::Limits& limits)
    : fence(replica_fence),
      record_reads(runner, file_workers, limits),
      item_writes(fence, std::move(without)),
      imports(runner, file_workers, limits),
      watches(fence, follower) {}

}  // namespace lockstep::engine
