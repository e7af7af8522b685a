#pragma once

#include <memory>
#include <string>

#include "store/driver.h"

namespace lockstep::sqlite {

// Creates the file if it is missing, readable by its owner only. Throws std::runtime_error with the reason if it
// cannot be used.
std::unique_ptr<store::Driver> open(const std::string& path, const store::DriverOptions& options);

// The same, for someone else's file: it is not created, and keeps its journal mode.
std::unique_ptr<store::Driver> open_existing(const std::string& path, const store::DriverOptions& options);

}  // namespace lockstep::sqlite
