#pragma once

#include <string>
#include <vector>

#include "engine/change.h"
#include "model/artifact.h"

namespace lockstep::engine {

// Loads seed rows in the install's transaction, whose tables must exist by now. A row that is refused is left out,
// and the others go in. Gives a line for each such row, and for each value that was left empty.
std::vector<std::string> load_seeds(const std::vector<model::SeedSet>& sets, Change& change, const View& view);

}  // namespace lockstep::engine
