#pragma once

#include <string>

#include "http/handler.h"
#include "http/load.h"
#include "http/parser.h"
#include "net/socket.h"

namespace lockstep::http {

// One client's connection, served request by request on one fiber.
class Connection {
 public:
  Connection(int descriptor, const ServerLimits& limits, Load& load, Handler& handler);

  // Suspends until the connection is over.
  void serve();

  // Lets the request under way finish, and then closes. Call it from the connection's own loop.
  void drain();

 private:
  // What one request's body takes.
  struct Room {
    ByteBudget::Share memory;
    ByteBudget::Share disk;

    void make_for(const Request& request);  // Throws Unavailable.
  };

  bool await_request(bool is_first);
  bool read_request(Parser& parser, Room& room);
  Response answer(const Request& request);
  std::optional<std::size_t> read_more(net::Deadline deadline);
  bool send(const Response& response, bool head_only, bool keep_alive);
  void send_stream(const Response& response, bool head_only);
  void refuse(const Error& error, const Request& partial);

  net::Socket socket_;
  const ServerLimits& limits_;
  Load& load_;
  Handler& handler_;
  std::string received_;  // Bytes that no request has used yet.
  bool idle_ = false;
  bool draining_ = false;
};

}  // namespace lockstep::http
