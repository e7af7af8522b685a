#include "client/remote.h"

#include <algorithm>
#include <csignal>

#include <fmt/core.h>
#include <httplib.h>

#include "base/text.h"
#include "client/terminal.h"
#include "json/parse.h"
#include "json/write.h"
#include "url/url.h"

namespace lockstep::client {
namespace {

constexpr std::size_t kLongestRefusal = 64 << 20;

// Each family of routes has its own envelope.
const std::string& code_in(const json::Value& body) {
  return (body["code"].is_string() ? body : body["error"])["code"].string();
}

std::string describe(int status, const std::string& text, std::string_view location) {
  if (status / 100 == 3) {
    return fmt::format("the server redirects to '{}', and the token is not sent there. If you trust it, change --url",
                       location);
  }
  const json::Value body = json::try_parse(text).value_or(nullptr);
  const std::string& code = code_in(body);
  if (code.empty() || code == "ENDPOINT_NOT_FOUND")
    return fmt::format("the answer (HTTP {}) is not Lockstep's. Check --url, and any proxy on the way", status);
  if (status == 401)
    return "the server does not accept LOCKSTEP_TOKEN (401). Set it to a valid API key or session token";
  const std::string& message = (body["error"].is_string() ? body["error"] : body["error"]["message"]).string();
  return fmt::format("{} ({} {})", message.empty() ? body["message"].string() : message, status, code);
}

Unreachable unreachable(const std::string& origin, httplib::Error error) {
  using enum httplib::Error;
  using Request = Unreachable::Request;
  switch (error) {
    case Connection:
    case ConnectionTimeout:
      return {fmt::format("cannot connect to {}. Check --url, and that the server runs", origin), Request::not_sent};
    case SSLConnection:
      return {fmt::format("no TLS connection to {} could be made. Does it speak plain http://?", origin),
              Request::not_sent};
    case SSLLoadingCerts:
      return {"cannot read certificates from --ca-file", Request::not_sent};
    case SSLServerVerification:
      return {fmt::format("the certificate of {} is not trusted, or is for another host. --ca-file names a private "
                          "authority",
                          origin),
              Request::not_sent};
    case Write:
      return {fmt::format("{} hung up before the request was sent. If that is large, see the server's --max-import "
                          "and --max-body",
                          origin),
              Request::not_sent};
    default:
      return {fmt::format("the connection to {} was lost before the answer was whole", origin),
              Request::may_have_arrived};
  }
}

json::Value body_of(const std::string& origin, const httplib::Result& result) {
  if (!result) throw unreachable(origin, result.error());
  std::optional<json::Value> body = result->status / 100 == 2 ? json::try_parse(result->body) : std::nullopt;
  if (!body) throw Refused(result->status, result->body, result->get_header_value("Location"));
  return std::move(*body);
}

// Carries an exception past the library, whose callbacks can only say "stop".
class Relay {
 public:
  template <typename Step>
  bool passes(const Step& step) {
    try {
      return step();
    } catch (...) {
      thrown_ = std::current_exception();
      return false;
    }
  }

  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  std::exception_ptr thrown_;
};

bool is_visible_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
}

// Messages repeat the address, so it must hold no password.
bool is_server_address(const url::Url& parts, std::string_view text) {
  return base::has_word("http https", parts.scheme) && !parts.host.empty() && (!parts.port || parts.port_number()) &&
         text.find_first_of("@?#") == std::string_view::npos && is_visible_ascii(text);
}

}  // namespace

Refused::Refused(int status, const std::string& body, std::string_view location)
    : std::runtime_error(shown(describe(status, body, location))),
      status_(status),
      body_(json::try_parse(body).value_or(nullptr)) {}

std::string encoded(std::string_view segment) { return url::percent_encode(segment); }

std::string query_of(const Pairs& parameters) {
  std::string query;
  for (const auto& [name, value] : parameters) {
    if (!value.empty()) query += fmt::format("{}{}={}", query.empty() ? '?' : '&', name, encoded(value));
  }
  return query;
}

Remote::Remote(const RemoteAddress& address) {
  std::string_view text = address.url;
  while (text.ends_with('/')) text.remove_suffix(1);
  if (text.ends_with("/api/v1")) text.remove_suffix(7);
  const std::optional<url::Url> parts = url::parse(text);
  if (!parts || !is_server_address(*parts, text)) {
    throw std::invalid_argument("--url must look like https://HOST[:PORT][/PATH], with no user, password or query");
  }
  const std::string token(base::trim(address.token));
  if (token.empty() || !is_visible_ascii(token)) {
    throw std::invalid_argument(
        "set LOCKSTEP_TOKEN to an API key, or to the token that POST /api/v1/auth/sign-in/email gives");
  }
  origin_ = parts->origin();
  prefix_ = parts->path + "/api/v1";

  std::signal(SIGPIPE, SIG_IGN);
  client_ = std::make_unique<httplib::Client>(origin_);
  client_->set_bearer_token_auth(token);
  client_->set_follow_location(false);
  client_->enable_server_certificate_verification(true);
  if (!address.ca_file.empty()) client_->set_ca_cert_path(address.ca_file);
  client_->set_url_encode(false);
  client_->set_tcp_nodelay(true);
  client_->set_connection_timeout(10);
  client_->set_write_timeout(60);
  client_->set_read_timeout(kLongestSilence.count());
}

Remote::~Remote() = default;

json::Value Remote::get(const std::string& path) { return body_of(origin_, client_->Get(prefix_ + path)); }

json::Value Remote::post(const std::string& path, const json::Value& body) {
  return body_of(origin_, client_->Post(prefix_ + path, json::to_string(body), "application/json"));
}

json::Value Remote::upload(const std::string& path, std::optional<std::size_t> size,
                           const std::function<std::string_view()>& read) {
  Relay relay;
  const auto chunk = [&](std::size_t, httplib::DataSink& sink) {
    return relay.passes([&] {
      const std::string_view piece = read();
      if (piece.empty()) sink.done();
      if (!piece.empty()) sink.write(piece.data(), piece.size());
      return true;
    });
  };
  const auto part = [&](std::size_t, std::size_t left, httplib::DataSink& sink) {
    return relay.passes([&] {
      const std::string_view piece = read();
      if (piece.empty() || piece.size() > left) throw std::runtime_error("the file changed while it was being sent");
      sink.write(piece.data(), piece.size());
      return true;
    });
  };
  const std::string type = "application/octet-stream";
  const httplib::Result result =
      size ? client_->Post(prefix_ + path, *size, part, type)
           : client_->Post(prefix_ + path, httplib::ContentProviderWithoutLength(chunk), type);
  relay.rethrow();
  return body_of(origin_, result);
}

void Remote::download(const std::string& path, const Download& transfer) {
  Relay relay;
  int status = 0;
  std::string location;
  std::string refusal;
  const auto begin = [&](const httplib::Response& response) {
    return relay.passes([&] {
      status = response.status;
      location = response.get_header_value("Location");
      if (status == 200) transfer.begin([&](const std::string& name) { return response.get_header_value(name); });
      return true;
    });
  };
  const auto take = [&](const char* data, std::size_t length) {
    return relay.passes([&] {
      if (status != 200) return refusal.append(data, length).size() < kLongestRefusal;
      transfer.take({data, length});
      return true;
    });
  };
  client_->set_read_timeout(transfer.longest_silence.count());
  const httplib::Result result =
      client_->Get(prefix_ + path, httplib::Headers(transfer.headers.begin(), transfer.headers.end()),
                   httplib::ResponseHandler(begin), httplib::ContentReceiver(take));
  client_->set_read_timeout(kLongestSilence.count());
  relay.rethrow();
  if (result) status = result->status;
  if (status != 0 && status != 200) throw Refused(status, refusal, location);
  if (!result) throw unreachable(origin_, result.error());
}

}  // namespace lockstep::client
