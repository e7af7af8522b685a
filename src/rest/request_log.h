#pragma once

#include <set>
#include <string>
#include <string_view>

#include "base/log_fields.h"
#include "http/message.h"
#include "store/trace.h"

namespace lockstep::rest {

// The client's X-Request-Id if that is 1 to 128 of A-Za-z0-9 and -_.:=+/, and otherwise a new id.
std::string request_id_of(const http::Request& request);

// How a request ended.
struct Outcome {
  std::string_view route;  // Its pattern, or empty if no route took it.
  int status = 0;
  std::string_view refusal;  // The message of a 5xx. Other refusals may quote what the user sent.
};

// A line for each request at the level debug, and for a 5xx at any. It never holds a query, a header or a body.
class RequestLog {
 public:
  // Tells it the words of a route's pattern, which must outlive this.
  void learn(std::string_view pattern);

  void write(const http::Request& request, const Outcome& outcome, net::Clock::duration total,
             const store::Trace& trace);

 private:
  std::string path_of(const http::Request& request, std::string_view route) const;

  std::set<std::string_view> words_;

  // Apart, so that a flood of one kind hides no other.
  log::Limiter unbuilt_;
  log::Limiter unavailable_;
  log::Limiter failed_;
};

}  // namespace lockstep::rest
