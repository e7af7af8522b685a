#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "json/value.h"

namespace httplib {
class Client;
}

namespace lockstep::client {

struct RemoteAddress {
  std::string url = "http://127.0.0.1:3000";
  std::string ca_file;  // Empty for the system's authorities.
  std::string token;
};

// The server answered, and not with success.
class Refused : public std::runtime_error {
 public:
  Refused(int status, const std::string& body, std::string_view location = "");

  int status() const { return status_; }
  const json::Value& body() const { return body_; }

 private:
  int status_;
  json::Value body_;
};

// No whole answer came.
class Unreachable : public std::runtime_error {
 public:
  enum class Request { not_sent, may_have_arrived };

  Unreachable(const std::string& message, Request request) : std::runtime_error(message), request_(request) {}

  bool may_have_arrived() const { return request_ == Request::may_have_arrived; }

 private:
  Request request_;
};

// Names and values. A query leaves out those whose value is empty.
using Pairs = std::vector<std::pair<std::string, std::string>>;

std::string encoded(std::string_view segment);
std::string query_of(const Pairs& parameters);

// A running server's API. Paths are under /api/v1. Certificates are verified, and no redirect is followed.
// Calls block, and throw Refused, Unreachable or what their callbacks throw.
class Remote {
 public:
  // Throws std::invalid_argument for an address that cannot be used.
  explicit Remote(const RemoteAddress& address);
  ~Remote();

  json::Value get(const std::string& path);
  json::Value post(const std::string& path, const json::Value& body);

  // Sends the pieces that `read` gives, up to an empty one.
  json::Value upload(const std::string& path, std::optional<std::size_t> size,
                     const std::function<std::string_view()>& read);

  using HeaderOf = std::function<std::string(const std::string& name)>;
  struct Download {
    Pairs headers;
    std::function<void(const HeaderOf&)> begin;  // Called for a success, before its body.
    std::function<void(std::string_view)> take;
    std::chrono::seconds longest_silence = kLongestSilence;
  };
  void download(const std::string& path, const Download& transfer);

 private:
  // A server may be reading a large file, or rewriting a table.
  static constexpr std::chrono::seconds kLongestSilence{600};

  std::string origin_;
  std::string prefix_;
  std::unique_ptr<httplib::Client> client_;
};

}  // namespace lockstep::client
