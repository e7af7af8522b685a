#pragma once

#include <string>

#include "client/remote.h"

namespace lockstep::client {

struct WatchOptions {
  std::string type;
  std::string name;
  std::string organization;  // An id, or "active" for the caller's. Empty for the environment.
  std::string since;
  bool as_json = false;
};

// Prints a server's metadata events, each once, across lost connections. It ends only by throwing: if the first
// connection fails, or the server refuses for a reason that waiting does not mend.
[[noreturn]] void watch(Remote& remote, const WatchOptions& options);

}  // namespace lockstep::client
