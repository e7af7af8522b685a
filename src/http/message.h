#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace lockstep::http {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string target;  // As sent: the path and the query, still percent-encoded.
  Pairs headers;       // Names are in lower case.
  std::string body;
  std::string peer;  // The client's address.

  std::string_view path() const;
  std::string_view query() const;

  // The first header of this lower-case name.
  std::optional<std::string_view> header(std::string_view name) const;
};

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  Pairs headers;  // Control characters in a value are sent as spaces, so users' text cannot add a header.
};

// The status line and the headers, with the blank line that ends them.
std::string render_head(const Response& response, bool keep_alive);

}  // namespace lockstep::http
