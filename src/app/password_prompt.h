#pragma once

#include <string>

namespace lockstep::app {

// The first line of standard input. At a terminal it is asked for twice, and not shown.
// Throws std::runtime_error if there is none, or the two differ.
std::string read_new_password();

}  // namespace lockstep::app
