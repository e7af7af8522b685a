#pragma once

#include <string>
#include <vector>

#include "model/artifact/artifact.h"

namespace lockstep::app {

// Loads an artifact's seeds, with their rules and hooks, into a SQLite database that it then deletes. Gives a line for
// each that does not load as it is written. The artifact must have no faults. Call it on a fiber.
std::vector<std::string> find_unloadable_seeds(const model::Artifact& artifact);

}  // namespace lockstep::app
