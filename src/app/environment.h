#pragma once

#include <string>

#include "app/options.h"

// The variables that have no flag. Read them before any other thread starts.
namespace lockstep::app {

// Empty if it is not set.
std::string environment(const std::string& name);

// The settings that variables fix. Throws std::invalid_argument with one line for the operator.
void read_settings(model::SettingValues& settings);

// The secret key and the first admin. These are never flags, which other users of the machine could read.
// Throws likewise.
void read_credentials(ServeOptions& options);

}  // namespace lockstep::app
