#pragma once

#include <cstdint>
#include <string>

#include "repository/repository.h"

namespace lockstep::repository_contract {

// Applies random operations to an empty repository and to a model that is only a list of events, and fails the
// running test where their answers first differ. A seed gives the same operations on every platform.
void check_against_model(repository::Repository& repo, const std::string& org, std::uint32_t seed, int steps);

}  // namespace lockstep::repository_contract
