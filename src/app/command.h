#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

// How a command declares itself. Parsing, --help and shell completion are all made from this.
namespace lockstep::app {

struct CommandOption {
  std::string name;  // "--dry-run" is a flag, and "DIR" an argument, which must be given.
  std::variant<bool*, std::string*, std::int64_t*, std::vector<std::string>*> target;  // It holds the default.
  std::string help;
  std::string value;     // What to call the value: FILE, DIR, URL… or the only ones allowed, as in "csv|json".
  std::string variable;  // The environment variable that stands in for it, if any.
};

struct Command {
  std::string name;
  std::string summary;  // One line.
  std::string details;  // For --help.
  std::string example;  // Starts with "lockstep".
  std::vector<CommandOption> options;

  // Gives the exit status, and owns the options' targets. What it throws is printed as one line, with status 1.
  std::function<int()> run;
};

// The command was called wrongly: status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// All but `serve` and `check`, whose flags options.cpp declares. The list is in commands.cpp.
std::vector<Command> commands();

}  // namespace lockstep::app
