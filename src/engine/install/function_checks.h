#pragma once

#include "model/artifact/artifact.h"

namespace lockstep::engine {

// Loads the artifact's runtime module in the sandbox. Adds a fault for each job whose function is missing, and an
// unsupported part for each function that needs a Node module or that the module lacks. Suspends.
void check_functions(model::Artifact& artifact);

}  // namespace lockstep::engine
