#pragma once

#include "app/command.h"

// Each is defined in one of the files named *_command.cpp or *_commands.cpp.
namespace lockstep::app {

Command pull_command();
Command push_command();
Command watch_command();
Command import_command();
Command export_command();
Command routes_command();
Command copy_command();
Command reset_password_command();

}  // namespace lockstep::app
