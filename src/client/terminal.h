#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "json/value.h"

// What the commands print. All of it goes through here, so that no text from a server or a file can steer a terminal.
namespace lockstep::client {

// The text on one line. Control characters, those that reorder text, and bytes that are not UTF-8 become escapes.
std::string shown(std::string_view text);

// One line on standard output, at once. Both throw if it cannot be written.
void print(std::string_view line);
void print_json(const json::Value& value);

// One line on standard error.
void remark(std::string_view line);

// "1 row", "2 rows".
std::string counted(std::size_t count, std::string_view noun);

// A bar on standard error, if that is a terminal. It is wiped when this ends.
class Progress {
 public:
  explicit Progress(std::string label);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // A total of 0 is unknown.
  void show(std::uint64_t done, std::uint64_t total, std::string_view unit);

 private:
  const std::string label_;
  const bool is_visible_;
  std::chrono::steady_clock::time_point next_draw_;
};

}  // namespace lockstep::client
