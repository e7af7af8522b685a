#pragma once

#include "base/error.h"
#include "http/message.h"

namespace lockstep::http {

// What the server asks of the application. Fibers of every loop call it at once.
class Handler {
 public:
  virtual ~Handler() = default;

  // May suspend, and must not throw.
  virtual Response handle(const Request& request) = 0;

  // The reply to a request that could not be read. `partial` holds as much of it as was.
  virtual Response refuse(const Error& error, const Request& partial) = 0;
};

}  // namespace lockstep::http
