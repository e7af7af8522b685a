#include "http/server.h"

#include "base/metrics.h"
#include "base/scope_exit.h"
#include "http/connection.h"

namespace lockstep::http {

Server::Server(net::Listener& listener, std::span<net::Loop> loops, const ServerLimits& limits, Handler& handler)
    : listener_(listener), limits_(limits), handler_(handler), room_(limits.connections) {
  for (net::Loop& loop : loops) shards_.emplace_back().loop = &loop;
  accepting_.spawn([this] { accept_all(); });
}

bool Server::drain(net::Deadline deadline) {
  shed_connections();
  listener_.close();
  net::yield();  // A connection that was just accepted reaches its loop before the drain does.
  for (Shard& shard : shards_) {
    const auto drain_shard = [&shard] {
      for (Connection* connection : shard.connections) connection->drain();
    };
    serving_.spawn(drain_shard, *shard.loop);
  }
  return accepting_.wait(deadline) && serving_.wait(deadline);
}

void Server::accept_all() {
  for (std::size_t turn = 0;; ++turn) {
    const std::shared_ptr<net::Semaphore> place = room_.acquire();
    const std::optional<int> descriptor = listener_.accept();
    if (!descriptor) return;
    Shard& shard = shards_[turn % shards_.size()];
    serving_.spawn([this, &shard, descriptor, place] { serve(shard, *descriptor); }, *shard.loop);
  }
}

void Server::serve(Shard& shard, int descriptor) {
  Connection connection(descriptor, limits_, load_, handler_);
  shard.connections.insert(&connection);
  const metrics::Raised open(metrics::http_connections);
  const base::ScopeExit leave([&] { shard.connections.erase(&connection); });
  connection.serve();
}

}  // namespace lockstep::http
