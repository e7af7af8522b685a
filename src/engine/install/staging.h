#pragma once

#include <set>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "model/artifact/artifact.h"

// What an install would lead to, worked out without the database.
namespace lockstep::engine {

struct Staged {
  catalog::Catalog catalog;                       // Its items are as they would be. It is never published.
  std::vector<const catalog::LiveItem*> retired;  // The package's items, in the first catalog, that the artifact lacks.
  std::set<std::string> objects;                  // Those whose definitions the package has or had a part in.
  std::vector<std::string> faults;                // What is wrong with the items taken together.

  // The same, of single items with the objects that they name.
  std::vector<std::pair<const model::Artifact::Item*, model::Issues>> misfits;
};

// Items that are not valid by themselves are left out. Both must outlive the result.
Staged stage(const catalog::Catalog& before, const model::Artifact& artifact);

// Adds to the artifact's faults all that installing it into a new database would show.
void rehearse(model::Artifact& artifact);

}  // namespace lockstep::engine
