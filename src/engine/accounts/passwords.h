#pragma once

#include <cstddef>
#include <string>

#include "net/workers.h"

namespace lockstep::engine {

// Password hashing, off the loops and two at a time, which bounds its memory. Each call suspends, and throws
// Unavailable if the queue is full.
class Passwords {
 public:
  explicit Passwords(std::size_t queue) : places_(kThreads + queue) {}

  // Throws Error if a password may not be chosen.
  static void check(const std::string& password);

  std::string hash(const std::string& password);
  bool verify(const std::string& hash, const std::string& password);

 private:
  static constexpr std::size_t kThreads = 2;

  void run(base::FunctionRef<void()> job);

  net::Semaphore places_;
  net::Workers threads_{kThreads};
};

}  // namespace lockstep::engine
