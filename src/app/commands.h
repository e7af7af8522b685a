#pragma once

#include "app/command.h"

// Each is defined in NAME_command.cpp.
namespace lockstep::app {

Command routes_command();

}  // namespace lockstep::app
