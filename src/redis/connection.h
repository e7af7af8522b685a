#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "redis/address.h"

struct redisContext;

namespace lockstep::redis {

// A connection whose calls block the thread, for 2 s at most. They throw std::runtime_error, which ends its use.
class RedisConnection {
 public:
  explicit RedisConnection(const ServerAddress& address);

  int descriptor() const;

  // Sends a command and waits for its reply. Not for a connection that has subscribed.
  void run(std::initializer_list<std::string_view> command);

  void send(std::initializer_list<std::string_view> command);

  // Reads what has arrived. Call it once the descriptor is readable.
  void receive();

  struct Push {
    std::string kind;  // Such as `message` or `pong`.
    std::string payload;
  };

  // The next thing that a subscriber has received. It does not block.
  std::optional<Push> next_push();

 private:
  struct Free {
    void operator()(redisContext* context) const;
  };

  void require(int status) const;

  std::unique_ptr<redisContext, Free> context_;
};

}  // namespace lockstep::redis
