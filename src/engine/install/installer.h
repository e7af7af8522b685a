#pragma once

#include <string>
#include <vector>

#include "model/artifact/artifact.h"
#include "replica/gate.h"

namespace lockstep::engine {

struct Installation {
  enum class Outcome {
    installed,
    unchanged,
    superseded,  // The database holds a newer version, or content that replaced this one, and keeps it.
  };

  Outcome outcome = Outcome::unchanged;
  std::string serving;  // The version that the database holds now.
  std::vector<std::string> warnings;
};

struct InstallPolicy {
  bool force = false;  // Install over a newer version, and whatever that would destroy.
};

// Installs an artifact as one change: its items, their tables and its seed rows. Overlays and records stay.
// The decision is made under the exclusive lock, so replicas that boot at once cannot disagree.
// The artifact must have no faults. Suspends. Throws Error if the upgrade would be destructive, or if an item does not
// fit what the database holds.
Installation install(replica::Fence& fence, const model::Artifact& artifact, const InstallPolicy& policy);

// Loads the artifact's seeds into a new database, and rolls back. Gives a line for each that does not load as it is
// written. No other datasource is reached. The artifact must have no faults. Suspends.
std::vector<std::string> try_seeds(replica::Fence& fence, const model::Artifact& artifact);

// What the operator is told at boot.
struct Inventory {
  std::vector<std::string> apps;        // The id and the version of each artifact.
  model::UnsupportedParts unsupported;  // Of all that is live.
  std::vector<std::string> warnings;
};

Inventory take_inventory(replica::Fence& fence);  // Suspends.

}  // namespace lockstep::engine
