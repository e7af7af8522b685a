#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "http/limits.h"
#include "http/message.h"

namespace lockstep::http {

// Reads one HTTP/1.x request from bytes as they arrive. Its source is the one file that holds Beast's parser.
class Parser {
 public:
  explicit Parser(const ServerLimits& limits);
  ~Parser();

  // Returns how many bytes it used; offer the rest again with whatever follows them.
  // Throws Error for a malformed request or one past a limit.
  std::size_t feed(std::string_view bytes);

  bool has_headers() const;
  bool is_complete() const;

  // These need has_headers().
  bool keep_alive() const;
  Request& request();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::http
