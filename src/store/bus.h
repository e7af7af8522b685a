#pragma once

#include <span>
#include <string>
#include <string_view>

#include "store/change_log.h"

namespace lockstep::store {

inline constexpr std::string_view kBusChannel = "metadata.mutated";

// Tells other replicas that the log has grown, and rings a bell when they say so. A message only makes a replica read
// the log sooner, so loss, repeats, reordering and rubbish do no harm.
class Bus {
 public:
  virtual ~Bus() = default;

  // For entries that this replica has committed. It does not wait, and may lose them.
  virtual void announce(std::span<const Entry> entries) = 0;
};

// The entry's address, and this replica's id.
std::string bus_message(const Entry& entry);

// Whether the message names this replica as its origin. It may be any bytes.
bool is_own_message(std::string_view message);

}  // namespace lockstep::store
