#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep::app {

// What a shell needs to know of a command.
struct Outline {
  struct Entry {
    std::string name;   // Of a flag, with its dashes. Empty for an argument.
    std::string value;  // As Option::value. Empty for a switch.
    std::string help;
  };

  std::string name;
  std::string summary;
  std::vector<Entry> entries;
};

// `shell` is bash, zsh or fish.
std::string completion_script(std::string_view shell, const std::vector<Outline>& commands);

// The text as one word for sh, bash or zsh.
std::string shell_quoted(std::string_view text);

}  // namespace lockstep::app
