#include <cstdio>
#include <exception>

#include "app/check.h"
#include "app/serve.h"
#include "base/text.h"
#include "hooks/sandbox.h"

int main(int argc, char** argv) {
  lockstep::hooks::serve_if_child(argc, argv);
  int status = 2;  // For a fault in the command line.
  try {
    const lockstep::app::Command command = lockstep::app::parse_command_line(argc, argv);
    status = 1;
    if (const auto* options = std::get_if<lockstep::app::CheckOptions>(&command))
      return lockstep::app::check(*options) ? 0 : 1;
    if (const auto* options = std::get_if<lockstep::app::ServeOptions>(&command)) lockstep::app::serve(*options);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "lockstep: %s\n", lockstep::base::printable(error.what()).c_str());
    return status;
  }
}
