#pragma once

#include <string>

#include "http/handler.h"
#include "http/limits.h"
#include "http/parser.h"
#include "net/socket.h"

namespace lockstep::http {

// One client's connection, served request by request on one fiber.
class Connection {
 public:
  Connection(int descriptor, const Limits& limits, Handler& handler);

  // Suspends until the connection is over.
  void serve();

  // Lets the request under way finish, and then closes. Call it from the connection's own loop.
  void drain();

 private:
  bool await_request(bool is_first);
  bool read_request(Parser& parser);
  std::optional<std::size_t> read_more(net::Deadline deadline);
  bool send(const Response& response, bool head_only, bool keep_alive);
  void send_stream(const Response& response, bool head_only);
  void refuse(const Error& error, const Request& partial);

  net::Socket socket_;
  const Limits& limits_;
  Handler& handler_;
  std::string received_;  // Bytes that no request has used yet.
  bool idle_ = false;
  bool draining_ = false;
};

}  // namespace lockstep::http
