#include "url/url.h"

#include <algorithm>

#include <boost/url/encode.hpp>
#include <boost/url/grammar/hexdig_chars.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/pchars.hpp>
#include <boost/url/rfc/sub_delim_chars.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/crypto.h"
#include "base/text.h"

namespace lockstep::url {
namespace {

namespace urls = boost::urls;

// What may stand unescaped in each part.
constexpr auto kInHost = urls::unreserved_chars + urls::sub_delim_chars + ':' + '[' + ']';
constexpr auto kInUserInfo = urls::unreserved_chars + urls::sub_delim_chars + ':';
constexpr auto kAfterHost = urls::pchars + '/' + '?';

bool starts_with_escape(std::string_view text) {
  return text.size() >= 3 && text[0] == '%' && urls::grammar::hexdig_chars(text[1]) &&
         urls::grammar::hexdig_chars(text[2]);
}

// Escapes what is not allowed, and keeps the escapes that are there.
std::string mended(std::string_view text, const urls::grammar::lut_chars& allowed) {
  std::string valid;
  for (; !text.empty(); text.remove_prefix(1))
    valid += starts_with_escape(text) ? "%" : urls::encode(text.substr(0, 1), allowed);
  return valid;
}

// Boost refuses whatever RFC 3986 does, so what people leave unescaped is escaped for it.
std::string with_escapes(std::string_view scheme, std::string_view authority, std::string_view rest) {
  std::string valid = std::string(scheme) + "://";
  if (const std::size_t at = authority.rfind('@'); at != std::string_view::npos) {
    valid += mended(authority.substr(0, at), kInUserInfo) + "@";
    authority.remove_prefix(at + 1);
  }
  // Boost 1.81 refuses a name that begins like an IPv4 address, such as 10.0.0.1.example.com, unless it is escaped.
  if (!authority.empty() && base::is_digit(authority.front())) {
    valid.append("%").append(base::hex(authority.substr(0, 1)));
    authority.remove_prefix(1);
  }
  return valid + urls::encode(authority, kInHost) + mended(rest, kAfterHost);
}

}  // namespace

std::optional<int> Url::port_number() const {
  const std::int64_t number = base::parse_integer(port.value_or("")).value_or(0);
  return number >= 1 && number <= 65'535 ? std::optional(static_cast<int>(number)) : std::nullopt;
}

std::string Url::origin() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return scheme + "://" + (is_ipv6 ? "[" + host + "]" : host) + (port ? ":" + *port : "");
}

std::optional<Url> parse(std::string_view text) {
  const std::size_t mark = text.find("://");
  if (mark == std::string_view::npos) return std::nullopt;
  const std::string_view scheme = text.substr(0, mark);
  text.remove_prefix(mark + 3);
  const std::string_view authority = text.substr(0, text.find_first_of("/?"));
  const std::string valid = with_escapes(scheme, authority, text.substr(authority.size()));
  const auto parsed = urls::parse_absolute_uri(valid);
  if (!parsed || parsed->scheme().size() != scheme.size()) return std::nullopt;
  // Boost 1.81 takes what is left of a malformed host or port for the start of the path.
  if (!parsed->encoded_path().empty() && !parsed->is_path_absolute()) return std::nullopt;

  Url url{.scheme = std::string(scheme), .host = parsed->host_address(), .path = std::string(parsed->encoded_path())};
  if (parsed->has_userinfo()) url.user_info = parsed->userinfo();
  if (parsed->has_port()) url.port = std::string(parsed->port());
  if (parsed->has_query()) url.query = std::string(parsed->encoded_query());
  return url;
}

bool is_plain_host(std::string_view host) {
  const auto is_plain = [](char c) { return base::is_alphanumeric(c) || c == '.' || c == '-' || c == '_' || c == ':'; };
  return !host.empty() && std::ranges::all_of(host, is_plain);
}

std::string percent_decode(std::string_view text) {
  if (const auto valid = urls::make_pct_string_view(text)) return valid->decode();
  const std::string valid = mended(text, urls::unreserved_chars);
  return urls::pct_string_view(valid).decode();
}

std::string percent_encode(std::string_view text) { return urls::encode(text, urls::unreserved_chars); }

// Clients send JSON in a query without escaping it, so Boost's reader of parameters would refuse much.
std::vector<std::pair<std::string, std::string>> parse_form(std::string_view text) {
  std::vector<std::pair<std::string, std::string>> pairs;
  if (text.empty()) return pairs;
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  for (const std::string_view pair : base::split(spaced, '&')) {
    if (pair.empty()) continue;
    const std::size_t equals = std::min(pair.find('='), pair.size());
    pairs.emplace_back(percent_decode(pair.substr(0, equals)),
                       percent_decode(pair.substr(std::min(equals + 1, pair.size()))));
  }
  return pairs;
}

}  // namespace lockstep::url
