#include "redis/bus.h"

#include <array>
#include <atomic>
#include <deque>
#include <stdexcept>
#include <system_error>
#include <thread>

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/log.h"
#include "redis/connection.h"

namespace lockstep::redis {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds kHeartbeat{2000};
constexpr milliseconds kRetry{500};
constexpr std::size_t kMaxQueued = 1000;

class RedisBus final : public store::Bus {
 public:
  RedisBus(ServerAddress address, net::Bell& heard) : address_(std::move(address)), heard_(heard) {
    if (nudge_ < 0) throw std::system_error(errno, std::generic_category(), "eventfd");
    thread_ = std::thread([this] { run(); });
  }

  ~RedisBus() override {
    is_stopping_ = true;
    eventfd_write(nudge_, 1);
    thread_.join();
    close(nudge_);
  }

  void announce(std::span<const store::Entry> entries) override {
    const std::lock_guard lock(mutex_);
    for (const store::Entry& entry : entries) {
      if (queue_.size() == kMaxQueued) queue_.pop_front();
      queue_.push_back(store::bus_message(entry));
    }
    eventfd_write(nudge_, 1);
  }

 private:
  void run() {
    while (!is_stopping_) {
      try {
        serve();
      } catch (const std::exception& error) {
        if (!std::exchange(is_lost_, true))
          log::warn("the bus is lost, so the poll stands in for it: {}", error.what());
        const net::Deadline retry = net::after(kRetry);
        while (!is_stopping_ && net::Clock::now() < retry) wait(-1, retry);
      }
    }
  }

  // A connection that has subscribed cannot publish, so there are two.
  void serve() {
    RedisConnection publisher(address_);
    RedisConnection subscriber(address_);
    subscriber.run({"SUBSCRIBE", store::kBusChannel});
    if (std::exchange(is_lost_, false)) log::info("the bus is back");
    heard_.ring();  // For whatever was said meanwhile.

    bool awaits_pong = false;
    for (net::Deadline beat = net::after(kHeartbeat); !is_stopping_;) {
      for (const std::string& message : take_queue()) {
        if (!is_stopping_) publisher.run({"PUBLISH", store::kBusChannel, message});
      }
      while (const std::optional<RedisConnection::Push> push = subscriber.next_push()) {
        awaits_pong = false;
        if (push->kind == "message" && !store::is_own_message(push->payload)) heard_.ring();
      }
      if (wait(subscriber.descriptor(), beat)) {
        subscriber.receive();
        if (awaits_pong) continue;
      }
      if (net::Clock::now() < beat) continue;
      if (awaits_pong) throw std::runtime_error("Redis has stopped answering");
      publisher.run({"PING"});
      subscriber.send({"PING"});
      awaits_pong = true;
      beat = net::after(kHeartbeat);
    }
  }

  std::deque<std::string> take_queue() {
    const std::lock_guard lock(mutex_);
    return std::exchange(queue_, {});
  }

  // Blocks until the deadline, a nudge, or the descriptor can be read, and says whether it can.
  bool wait(int descriptor, net::Deadline deadline) const {
    std::array<pollfd, 2> sources{{{descriptor, POLLIN, 0}, {nudge_, POLLIN, 0}}};
    const milliseconds left = std::chrono::ceil<milliseconds>(deadline - net::Clock::now());
    poll(sources.data(), sources.size(), static_cast<int>(std::max(left, milliseconds(0)).count()));
    eventfd_t nudges = 0;
    eventfd_read(nudge_, &nudges);
    return sources[0].revents != 0;
  }

  const ServerAddress address_;
  net::Bell& heard_;
  const int nudge_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  bool is_lost_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::deque<std::string> queue_;
  std::thread thread_;
};

}  // namespace

std::unique_ptr<store::Bus> open_bus(ServerAddress address, net::Bell& heard) {
  return std::make_unique<RedisBus>(std::move(address), heard);
}

}  // namespace lockstep::redis
