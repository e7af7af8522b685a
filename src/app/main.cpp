#include <cstdio>
#include <exception>

#include "app/command.h"
#include "app/options.h"
#include "base/text.h"
#include "scripts/sandbox.h"

int main(int argc, char** argv) {
  lockstep::scripts::serve_if_child(argc, argv);
  bool is_parsed = false;
  try {
    const auto run = lockstep::app::parse_command_line(argc, argv);
    is_parsed = true;
    const int status = run();
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw std::runtime_error("cannot write to the output");
    return status;
  } catch (const std::exception& error) {
    std::fflush(stdout);
    std::fprintf(stderr, "lockstep: %s\n", lockstep::base::printable(error.what()).c_str());
    return !is_parsed || dynamic_cast<const lockstep::app::UsageError*>(&error) != nullptr ? 2 : 1;
  }
}
