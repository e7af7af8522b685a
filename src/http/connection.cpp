#include "http/connection.h"

#include <algorithm>
#include <array>
#include <utility>

#include <fmt/core.h>

#include "base/text.h"
#include "http/forwarding.h"
#include "http/http_errors.h"

namespace lockstep::http {

namespace {

// So much of a body is outside the budget, so that large requests cannot crowd out ordinary ones.
constexpr std::size_t kSmallBody = 16'384;
constexpr std::size_t kSpoolMemory = std::size_t{1} << 20U;

}  // namespace

void Connection::Room::make_for(const Request& request) {
  const std::size_t file = request.upload ? request.upload->size() : 0;
  const std::size_t held = request.body.size() + std::min(file, kSpoolMemory);
  if (held <= kSmallBody || (memory.grow_to(held) && disk.grow_to(file))) return;
  throw Unavailable("This replica is taking in too many large requests at once. Nothing was done.");
}

Connection::Connection(int descriptor, const ServerLimits& limits, Load& load, Handler& handler)
    : socket_(descriptor), limits_(limits), load_(load), handler_(handler) {}

void Connection::serve() {
  const std::string peer = socket_.peer_address();
  for (bool is_first = true; await_request(is_first); is_first = false) {
    Room room{ByteBudget::Share(load_.memory), ByteBudget::Share(load_.disk)};
    Parser parser(limits_);
    try {
      if (!read_request(parser, room)) return;
    } catch (const Error& error) {
      return refuse(error, parser.request());
    }
    Request& request = parser.request();
    trace_source(request, peer, limits_.trusted_proxies);

    const Response response = answer(request);
    if (response.stream) return send_stream(response, request.method == "HEAD");
    const bool keep_alive = parser.keep_alive() && !load_.is_leaving;
    if (!send(response, request.method == "HEAD", keep_alive) || !keep_alive) return;
  }
}

Response Connection::answer(const Request& request) {
  ByteBudget::Share place(load_.requests);
  if (place.grow_to(1) || (limits_.is_probe != nullptr && limits_.is_probe(request.path())))
    return handler_.handle(request);
  const Unavailable overload(fmt::format(
      "This replica is at its limit of {} requests at once (--max-requests). Nothing was done.", limits_.requests));
  return handler_.refuse(overload, request);
}

void Connection::drain() {
  draining_ = true;
  if (idle_) socket_.interrupt();
}

// Waits for the first byte of a request.
bool Connection::await_request(bool is_first) {
  if (!received_.empty()) return true;
  std::optional<std::size_t> read;
  if (!draining_) {
    idle_ = true;
    read = read_more(net::after(is_first ? limits_.header_time : limits_.idle_time));
    idle_ = false;
  }
  // A request may be on its way from a client that cannot know of the drain.
  if (draining_ && !read) read = read_more(net::after(std::chrono::milliseconds(is_first ? 1000 : 100)));
  return read.value_or(0) > 0;
}

// False if the client went away.
bool Connection::read_request(Parser& parser, Room& room) {
  const net::Deadline headers_due = net::after(limits_.header_time);
  const net::Deadline body_due = headers_due + limits_.body_time;
  for (bool had_headers = false;; had_headers = parser.has_headers()) {
    received_.erase(0, parser.feed(received_));
    room.make_for(parser.request());
    if (parser.is_complete()) return true;

    if (parser.has_headers() && !had_headers &&
        base::equals_ignoring_case(parser.request().header("expect").value_or(""), "100-continue")) {
      socket_.write("HTTP/1.1 100 Continue\r\n\r\n", {}, limits_.idle_time);
    }
    const auto read =
        read_more(parser.has_headers() ? std::min(net::after(limits_.header_time), body_due) : headers_due);
    if (!read) {
      const auto limit = net::Clock::now() >= body_due ? limits_.body_time : limits_.header_time;
      throw Error(errors::kRequestTimeout, fmt::format("The request's {} did not arrive within the limit of {} ms.",
                                                       parser.has_headers() ? "body" : "headers", limit.count()));
    }
    if (*read == 0) return false;
  }
}

std::optional<std::size_t> Connection::read_more(net::Deadline deadline) {
  std::array<char, 16'384> buffer;
  const auto read = socket_.read_some(buffer, deadline);
  received_.append(buffer.data(), read.value_or(0));
  return read;
}

// False if the client went away.
bool Connection::send(const Response& response, bool head_only, bool keep_alive) {
  std::string head = render_head(response, keep_alive);
  if (head_only) return socket_.write(head, {}, limits_.idle_time);
  if (!response.more || response.more->size() == 0) return socket_.write(head, response.body, limits_.idle_time);
  head += response.body;
  return response.more->read([&](std::string_view piece) {
    if (head.empty()) net::yield();
    return socket_.write(std::exchange(head, {}), piece, limits_.idle_time);
  });
}

void Connection::send_stream(const Response& response, bool head_only) {
  bool is_open = socket_.write(render_head(response, false), {}, limits_.stream_time);
  if (!is_open || head_only) return;
  response.stream([&](std::string_view piece) {
    if (is_open && !piece.empty())
      is_open = socket_.write(fmt::format("{:x}\r\n{}\r\n", piece.size(), piece), {}, limits_.stream_time);
    return is_open;
  });
  if (is_open) socket_.write("0\r\n\r\n", {}, limits_.stream_time);
}

void Connection::refuse(const Error& error, const Request& partial) {
  const Response response = handler_.refuse(error, partial);
  if (!socket_.write(render_head(response, false), response.body, limits_.idle_time)) return;
  // Closing with bytes unread resets the connection, which could destroy the reply on its way.
  socket_.finish_sending();
  const net::Deadline give_up = net::after(std::chrono::seconds(2));
  while (net::Clock::now() < give_up && read_more(give_up).value_or(0) > 0) received_.clear();
}

}  // namespace lockstep::http
