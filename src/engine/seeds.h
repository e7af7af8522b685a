#pragma once

#include <string>
#include <vector>

#include "base/function_ref.h"
#include "model/artifact.h"
#include "model/object.h"
#include "store/transaction.h"

namespace lockstep::engine {

// The objects that an artifact's seeds may use, as they are once it is installed. Null for an unknown name.
using FindObject = base::FunctionRef<const model::Object*(std::string_view)>;

// Loads seed rows in the install's transaction, whose tables must exist by now. A row that is refused is left out,
// and the others go in. Gives a line for each such row, and for each value that was left empty.
std::vector<std::string> load_seeds(const std::vector<model::SeedSet>& sets, FindObject find_object,
                                    store::Transaction& transaction);

}  // namespace lockstep::engine
