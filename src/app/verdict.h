#pragma once

#include <set>
#include <string>
#include <vector>

#include "model/artifact/artifact.h"

namespace lockstep::app {

// Whether an artifact may be served, as far as that can be known without a database. `serve` and `check` both go by it.
struct Verdict {
  model::Artifact artifact;         // A file that is no artifact gives an empty one, with one fault.
  model::UnsupportedParts barring;  // Its restrictions, and the automation that --without does not name.
  std::set<std::string> without;    // What was given, and all else that its automation needs.

  std::vector<std::string> unloadable_seeds;  // `check` alone tries them.

  bool is_accepted() const { return artifact.faults.empty() && barring.empty(); }

  // Whether it is accepted with `without`.
  bool can_be_served() const;

  // All that stands in the way, on one line.
  std::string reasons() const;
};

// Call it on a fiber.
Verdict judge(const std::string& path, const std::vector<std::string>& without);

}  // namespace lockstep::app
