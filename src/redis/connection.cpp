#include "redis/connection.h"

#include <new>
#include <stdexcept>
#include <vector>

#include <hiredis.h>

namespace lockstep::redis {
namespace {

constexpr timeval kPatience{2, 0};

using Reply = std::unique_ptr<redisReply, decltype(&freeReplyObject)>;

std::string text_of(const redisReply& reply) { return reply.str == nullptr ? "" : std::string(reply.str, reply.len); }

Reply checked(void* raw) {
  Reply reply(static_cast<redisReply*>(raw), freeReplyObject);
  if (reply && reply->type == REDIS_REPLY_ERROR) throw std::runtime_error("Redis says: " + text_of(*reply));
  return reply;
}

}  // namespace

void RedisConnection::Free::operator()(redisContext* context) const { redisFree(context); }

RedisConnection::RedisConnection(const ServerAddress& address)
    : context_(redisConnectWithTimeout(address.host.c_str(), address.port, kPatience)) {
  if (!context_) throw std::bad_alloc();
  require(context_->err == 0 ? redisSetTimeout(context_.get(), kPatience) : REDIS_ERR);
  if (!address.user.empty()) {
    run({"AUTH", address.user, address.password});
  } else if (!address.password.empty()) {
    run({"AUTH", address.password});
  }
}

int RedisConnection::descriptor() const { return context_->fd; }

void RedisConnection::run(std::initializer_list<std::string_view> command) {
  send(command);
  void* raw = nullptr;
  require(redisGetReply(context_.get(), &raw));
  checked(raw);
}

void RedisConnection::send(std::initializer_list<std::string_view> command) {
  std::vector<const char*> words;
  std::vector<std::size_t> lengths;
  for (const std::string_view word : command) {
    words.push_back(word.data());
    lengths.push_back(word.size());
  }
  require(redisAppendCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(), lengths.data()));
  for (int is_done = 0; is_done == 0;) require(redisBufferWrite(context_.get(), &is_done));
}

void RedisConnection::receive() { require(redisBufferRead(context_.get())); }

std::optional<RedisConnection::Push> RedisConnection::next_push() {
  void* raw = nullptr;
  require(redisGetReplyFromReader(context_.get(), &raw));
  const Reply reply = checked(raw);
  if (!reply) return std::nullopt;
  if (reply->type != REDIS_REPLY_ARRAY || reply->elements == 0) return Push();
  return Push{text_of(*reply->element[0]), text_of(*reply->element[reply->elements - 1])};
}

void RedisConnection::require(int status) const {
  if (status != REDIS_OK) throw std::runtime_error(std::string("Redis: ") + static_cast<const char*>(context_->errstr));
}

}  // namespace lockstep::redis
