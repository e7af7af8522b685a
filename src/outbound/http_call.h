#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace lockstep::outbound {

// Any of it may be a user's text.
struct HttpCall {
  std::string method = "GET";  // GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS, in any case.
  std::string url;             // Credentials in it are sent as Basic authentication.
  std::vector<std::pair<std::string, std::string>> headers;
  std::optional<std::string> body;            // It has no Content-Type unless `headers` gives one.
  std::chrono::milliseconds timeout{30'000};  // For all of it, from resolving the host to the reply's last byte.
};

struct HttpAnswer {
  int status;
  std::string content_type;  // Empty if the reply has none. Neither it nor the body need be UTF-8.
  std::string body;          // Decompressed.
};

inline constexpr std::size_t kMostAnswerBytes = std::size_t{1} << 20U;

// A call got no whole answer. The message is for the flow's author. It shows no header's value, and of the URL only the
// host, as the rest may be secret.
class CallFailed : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws CallFailed unless the call makes exactly one well-formed request. Its URL is judged later, as it is parsed.
void require_well_formed(const HttpCall& call);

}  // namespace lockstep::outbound
