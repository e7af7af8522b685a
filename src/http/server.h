#pragma once

#include <deque>
#include <span>
#include <unordered_set>

#include "http/handler.h"
#include "http/load.h"
#include "net/socket.h"
#include "net/sync.h"

namespace lockstep::http {

class Connection;

// Accepts connections and deals them out to the loops, one fiber for each. Use it from the listener's loop.
class Server {
 public:
  // Starts serving. Everything given must outlive this, and drain() must succeed before this is destroyed.
  Server(net::Listener& listener, std::span<net::Loop> loops, const ServerLimits& limits, Handler& handler);

  // Goes on serving, but closes each connection after its next reply.
  void shed_connections() { load_.is_leaving = true; }

  // Stops accepting, closes idle connections, and suspends until the requests under way are answered.
  // False if some were still running at the deadline.
  bool drain(net::Deadline deadline);

 private:
  // Touched only by its loop.
  struct Shard {
    net::Loop* loop = nullptr;
    std::unordered_set<Connection*> connections;
  };

  void accept_all();
  void serve(Shard& shard, int descriptor);

  net::Listener& listener_;
  const ServerLimits& limits_;
  Load load_{limits_};
  Handler& handler_;
  std::deque<Shard> shards_;
  net::Semaphore room_;
  net::TaskGroup accepting_;
  net::TaskGroup serving_;
};

}  // namespace lockstep::http
