#pragma once

#include <memory>
#include <string>

#include "store/driver.h"

namespace lockstep::sqlite {

// Creates the file if it is missing, readable by its owner only. Throws std::runtime_error with the reason if it
// cannot be used.
std::unique_ptr<store::Driver> open(const std::string& path, const store::DriverOptions& options);

}  // namespace lockstep::sqlite
