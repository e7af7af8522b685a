#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "http/message.h"

namespace lockstep::rest {

// The other sites whose pages may call this server from a browser.
class Origins {
 public:
  // As a browser would send it. Nothing unless it is `scheme://host`, perhaps with a port.
  static std::optional<std::string> parse(std::string_view text);

  explicit Origins(std::vector<std::string> listed) : listed_(std::move(listed)) {}

  // Whether the request names an origin that is neither the server's own nor listed.
  bool is_foreign(const http::Request& request) const;

  // Lets a listed origin read the response. Keeps a foreign one from signing the browser in or out.
  void finish(http::Response& response, const http::Request& request) const;

 private:
  std::vector<std::string> listed_;
};

bool is_preflight(const http::Request& request);
http::Response preflight_reply(const http::Request& request);

}  // namespace lockstep::rest
