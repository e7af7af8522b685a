#pragma once

#include <atomic>
#include <cerrno>
#include <functional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

namespace lockstep::outbound {

// Listens on a free port of 127.0.0.1, and hands each connection to `serve` on a thread of its own.
class LoopbackServer {
 public:
  explicit LoopbackServer(std::function<void(int)> serve)
      : serve_(std::move(serve)), listener_(socket(AF_INET, SOCK_STREAM, 0)) {
    sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    socklen_t size = sizeof address;
    if (bind(listener_, generic, size) != 0 || listen(listener_, SOMAXCONN) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
    port_ = ntohs(address.sin_port);
    acceptor_ = std::thread([this] { accept_all(); });
  }

  // Blocks until every connection has been served.
  ~LoopbackServer() {
    shutdown(listener_, SHUT_RDWR);
    acceptor_.join();
    close(listener_);
  }

  std::string url(std::string_view target = "/", std::string_view origin = "http://127.0.0.1") const {
    return fmt::format("{}:{}{}", origin, port_, target);
  }

  int connections() const { return connections_; }

 private:
  void accept_all() {
    std::vector<std::jthread> threads;
    for (int connection = 0; (connection = accept(listener_, nullptr, nullptr)) >= 0;) {
      ++connections_;
      threads.emplace_back([this, connection] {
        serve_(connection);
        close(connection);
      });
    }
  }

  std::function<void(int)> serve_;
  int listener_;
  int port_ = 0;
  std::atomic<int> connections_ = 0;
  std::thread acceptor_;
};

}  // namespace lockstep::outbound
