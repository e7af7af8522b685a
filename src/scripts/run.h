#pragma once

#include <chrono>
#include <cstddef>
#include <string>

#include "net/loop.h"
#include "scripts/pool.h"
#include "scripts/sandbox.h"
#include "scripts/services.h"
#include "scripts/task.h"

namespace lockstep::scripts {

// Where a script runs. Those nested in it take the same seat, one level deeper.
struct Seat {
  ProcessPool::Lease& lease;
  net::Deadline deadline;
  std::size_t depth = 0;
};

// The server's side of one script's run. However it ends, the child is done with the script or has been killed.
class Run {
 public:
  Run(const Seat& seat, const SandboxTask& task, Host& host);  // The references must outlive this.
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run();

  // Call it once. Suspends. Throws whatever the host throws, other than a Refusal.
  Outcome perform(const json::Object& context);

 private:
  Outcome converse(const json::Object& context);
  std::string order(const json::Object& context) const;
  Message supply_module();
  std::string answer(std::string_view question);
  Message exchange(std::string_view frame, net::Deadline deadline);
  void abandon();

  const Seat& seat_;
  const SandboxTask& task_;
  Services services_;
  std::chrono::nanoseconds cpu_left_;
  bool in_child_ = false;
};

}  // namespace lockstep::scripts
