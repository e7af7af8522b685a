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
  bool force = false;       // Install over a newer version, and whatever that would destroy.
  bool keeps_newer = true;  // Whether replicas with older files may be about, as in a rolling deploy.
};

// Installs an artifact as one change: its items, their tables and its seed rows. Overlays and records stay.
// The decision is made under the exclusive lock, so replicas that boot at once cannot disagree.
// The artifact must have no faults. Suspends. Throws Error if the upgrade would be destructive, or if an item does not
// fit what the database holds.
Installation install(replica::Fence& fence, const model::Artifact& artifact, const InstallPolicy& policy);

// What the operator is told at boot.
struct Inventory {
  std::vector<std::string> apps;        // The id and the version of each artifact.
  model::UnsupportedParts unsupported;  // Of all that is live.
  std::vector<std::string> warnings;
};

Inventory take_inventory(replica::Fence& fence);  // Suspends.

}  // namespace lockstep::engine
