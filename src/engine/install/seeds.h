#pragma once

#include <string>
#include <vector>

#include "engine/transaction/unit_of_work.h"
#include "model/artifact/artifact.h"

namespace lockstep::engine {

// Loads seed rows, with their hooks, in the install's transaction. `catalog` is the staged one, whose tables must exist
// by now. A row that is refused is left out with all that its hooks wrote, and the others go in. Gives a line for each
// such row, and for each value that was left empty. Summaries are left to the caller.
//
// A row that someone has edited or deleted since it was seeded is left as it is. `unrecorded` are the sets that were
// loaded by a release that did not note their rows.
std::vector<std::string> load_seeds(const std::vector<model::SeedSet>& sets,
                                    const std::vector<model::SeedSet>& unrecorded, const catalog::Catalog& catalog,
                                    UnitOfWork& unit);

}  // namespace lockstep::engine
