#pragma once

#include <chrono>
#include <stdexcept>
#include <string_view>

#include <sys/types.h>

#include "net/loop.h"
#include "scripts/wire.h"

namespace lockstep::scripts {

// A child ended or had to be killed. The message says why, with the script as "it".
class ChildLost : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// It was killed for passing a limit on the clock or of CPU time.
class ChildTimedOut : public ChildLost {
 public:
  using ChildLost::ChildLost;
};

// The server's end of one child process. One fiber at a time may use it, of any loop.
class Child {
 public:
  // Blocks briefly. The process dies when the calling thread ends. Throws std::system_error.
  Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();  // Kills the process, and blocks until it is gone.

  // These suspend. If the process ends, breaks the protocol or is late, they kill it and throw ChildLost.
  void send(std::string_view frame, net::Deadline deadline);

  // Takes the CPU time that the process is seen to use from `cpu_left`, and kills it when none is left. The first few
  // milliseconds of a wait go unseen.
  Message receive(net::Deadline deadline, std::chrono::nanoseconds& cpu_left);

  void kill();
  bool is_killed() const { return killed_; }

  // Whether a process that should be waiting for a script has ended, or has spoken out of turn.
  bool has_stirred() const;

 private:
  [[noreturn]] void lose(const char* reason);
  [[noreturn]] void time_out(const char* reason);
  std::chrono::nanoseconds cpu_time();

  pid_t process_ = 0;
  int socket_ = -1;
  bool killed_ = false;
};

}  // namespace lockstep::scripts
