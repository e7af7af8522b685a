#pragma once

#include <chrono>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include "scripts/wire.h"

namespace lockstep::scripts {

// What one run is to do, be it a script or a function. What it points to must outlive the run.
struct SandboxTask {
  TaskKind kind;
  std::string_view name;           // For the log. A function is also found by it.
  std::string_view code;           // A script's source, or the key of a function's module.
  std::string_view module_source;  // Sent only if the child asks for it.
  std::span<const std::string> capabilities;
  std::chrono::milliseconds cpu_time;
  std::size_t memory_bytes;
};

}  // namespace lockstep::scripts
