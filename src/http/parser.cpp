#include "http/parser.h"

#include <boost/beast/http/basic_parser.hpp>
#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"
#include "http/http_errors.h"

namespace lockstep::http {

namespace beast = boost::beast::http;
using Fault = boost::beast::error_code;
using Piece = boost::beast::string_view;

class Parser::State : public beast::basic_parser<true> {
 public:
  explicit State(const ServerLimits& given) : limits(given) {
    header_limit(static_cast<std::uint32_t>(limits.header_bytes));
    body_limit(limits.body_bytes);
    request.headers.reserve(8);
  }

  const ServerLimits& limits;
  Request request;
  std::size_t header_bytes = 0;

 private:
  void on_request_impl(beast::verb, Piece method, Piece target, int, Fault&) override {
    request.method = method;
    request.target = target;
    if (limits.takes_files == nullptr || !limits.takes_files(request.path())) return;
    request.upload = std::make_shared<base::Spool>();
    body_limit(limits.upload_bytes);
  }

  void on_field_impl(beast::field, Piece name, Piece value, Fault&) override {
    if (!is_header_done()) request.headers.emplace_back(base::lower(name), value);  // Trailers are dropped.
  }

  std::size_t on_body_impl(Piece body, Fault&) override {
    if (request.upload) {
      request.upload->append(body);
    } else {
      request.body.append(body);
    }
    return body.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t, Piece body, Fault& fault) override { return on_body_impl(body, fault); }

  // A body whose length is unknown would be read as the next request.
  void on_header_impl(Fault& fault) override {
    if (request.header("transfer-encoding") && !chunked()) fault = beast::error::bad_transfer_encoding;
  }

  void on_response_impl(int, Piece, int, Fault&) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>&, Fault&) override {}
  void on_chunk_header_impl(std::uint64_t, Piece, Fault&) override {}
  void on_finish_impl(Fault&) override {}
};

Parser::Parser(const ServerLimits& limits) : state_(std::make_unique<State>(limits)) {}

Parser::~Parser() = default;

std::size_t Parser::feed(std::string_view bytes) {
  const ServerLimits& limits = state_->limits;
  std::size_t used = 0;
  Fault fault;
  while (!fault && used < bytes.size() && !is_complete()) {
    const bool in_headers = !has_headers();
    const std::size_t taken = state_->put(boost::asio::buffer(bytes.substr(used)), fault);
    used += taken;
    if (in_headers) state_->header_bytes += taken;
  }

  // Beast bounds what it is offered at once. This bounds the sum, and a chunk's header or trailer too.
  const std::size_t unfinished = fault == beast::error::need_more ? bytes.size() - used : 0;
  const std::size_t header_bytes = (has_headers() && unfinished > 0 ? 0 : state_->header_bytes) + unfinished;
  if (fault == beast::error::header_limit || header_bytes > limits.header_bytes) {
    throw Error(errors::kHeadersTooLarge,
                fmt::format("The request line and headers exceed the limit of {} bytes.", limits.header_bytes));
  }
  if (fault == beast::error::body_limit && state_->request.upload) {
    throw Error(errors::kPayloadTooLarge,
                fmt::format("The file exceeds the limit of {} bytes (--max-import).", limits.upload_bytes));
  }
  if (fault == beast::error::body_limit) {
    throw Error(errors::kPayloadTooLarge,
                fmt::format("The request body exceeds the limit of {} bytes.", limits.body_bytes));
  }
  if (fault && fault != beast::error::need_more) {
    throw Error(errors::kInvalidRequest, fmt::format("Malformed HTTP request: {}.", fault.message()));
  }
  return used;
}

bool Parser::has_headers() const { return state_->is_header_done(); }
bool Parser::is_complete() const { return state_->is_done(); }
bool Parser::keep_alive() const { return state_->keep_alive(); }
Request& Parser::request() { return state_->request; }

}  // namespace lockstep::http
