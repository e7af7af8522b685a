#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/spool.h"

namespace lockstep::http {

using Pairs = std::vector<std::pair<std::string, std::string>>;

struct Request {
  std::string method;
  std::string target;  // As sent: the path and the query, still percent-encoded.
  Pairs headers;       // Names are in lower case.
  std::string body;
  std::shared_ptr<base::Spool> upload;  // In place of `body`, for a path that takes files.

  // As the client sees them, which behind a trusted proxy is not as the socket does.
  std::string peer;    // The client's address.
  std::string scheme;  // Empty unless a proxy has said which.
  std::string host;

  std::string_view path() const;
  std::string_view query() const;

  // The first header of this lower-case name.
  std::optional<std::string_view> header(std::string_view name) const;
};

// Sends a piece of a streamed body at once. Suspends. False if the client is gone, or has stopped reading.
using Send = std::function<bool(std::string_view)>;

struct Response {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
  Pairs headers;  // Control characters in a value are sent as spaces, so users' text cannot add a header.

  std::shared_ptr<const base::Spool> more;  // If set, it follows `body`.

  // If set, it is called in place of sending `body`, and the connection closes when it returns. It must not throw.
  std::function<void(const Send&)> stream;
};

// The status line and the headers, with the blank line that ends them.
std::string render_head(const Response& response, bool keep_alive);

}  // namespace lockstep::http
