#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "json/value.h"

namespace lockstep::engine {

// A flow or an asynchronous hook that ran for a record.
struct Cause {
  std::string name;    // Such as "flow desk_escalate".
  std::string record;  // As `object/id`. Empty if there was none.

  bool operator==(const Cause&) const = default;
};

// What led to a task: the automation whose writes set it off, back to a request or a schedule. It is stored with the
// task, so it bounds a loop across replicas and restarts.
struct Causes {
  std::vector<Cause> chain;  // The first cause first, and last the task itself.

  // The product of how many tasks each repeat in the chain began side by side. Depth alone would let a flow that
  // creates ten rows in its own trigger object run 10^16 times.
  std::int64_t breadth = 1;

  bool has(const Cause& cause) const;
  Causes with(Cause cause) const;

  // How often the last cause's name is in the chain.
  std::int64_t repeats() const;

  // Words that name the loop, if the task must not run.
  std::optional<std::string> runaway() const;

  json::Value to_json() const;
  static Causes from_json(const json::Value& stored);
};

}  // namespace lockstep::engine
