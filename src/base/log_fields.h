#pragma once

#include <chrono>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "base/log.h"

// Lines of the log that have more than a message, and the two forms that a line takes.
namespace lockstep::log {

enum class Format { text, json };

// Text, until this is called. Call it before other threads start.
void set_format(Format format);

struct Field {
  Field(std::string_view key, std::string_view text) : name(key), value(text) {}
  Field(std::string_view key, double number) : name(key), value(fmt::format("{}", number)), is_number(true) {}

  std::string_view name;
  std::string value;  // Any bytes.
  bool is_number = false;
};
using Fields = std::vector<Field>;

void write(Level level, std::string_view message, const Fields& fields);

// For a line that every request would write during an outage. It lets five through in ten seconds, and the next one
// that gets through has the number of the others in `suppressed`. At the level debug it drops none.
class Limiter {
 public:
  void write(Level level, std::string_view message, Fields fields = {});

 private:
  std::mutex mutex_;
  std::chrono::steady_clock::time_point window_ends_;
  int written_ = 0;
  std::int64_t suppressed_ = 0;
};

}  // namespace lockstep::log
