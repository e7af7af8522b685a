#pragma once

#include <filesystem>
#include <optional>
#include <string_view>

#include "repository/file.h"

namespace lockstep::client {

// A file that appears whole or not at all, also if the process is interrupted. What is no regular file, such as a
// pipe or `-` for standard output, is written as it comes. One may exist at a time. Throws std::system_error.
class OutputFile {
 public:
  explicit OutputFile(const std::string& path);
  ~OutputFile();

  void write(std::string_view bytes);
  void keep();

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;  // Empty if there is none.
  std::optional<repository::File> file_;
};

// For signal handlers. Removes the unfinished file, if there is one, and lets the signal end the process.
void end_by_signal(int number);

}  // namespace lockstep::client
