#pragma once

#include <optional>
#include <string>

#include "model/fields/secret_key.h"

namespace lockstep::app {

// The key in the file beside a SQLite database, which is made if it is missing. Any number of processes may call this
// at once. Throws std::runtime_error with one line for the operator.
model::SecretKey key_beside(const std::string& database_path);

}  // namespace lockstep::app
