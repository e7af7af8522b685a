#pragma once

#include <string>

#include "net/workers.h"

namespace lockstep::engine {

// Password hashing, off the loops and two at a time, which bounds its memory. Each call suspends.
class Passwords {
 public:
  // Throws Error if a password may not be chosen.
  static void check(const std::string& password);

  std::string hash(const std::string& password);
  bool verify(const std::string& hash, const std::string& password);

 private:
  net::Workers threads_{2};
};

}  // namespace lockstep::engine
