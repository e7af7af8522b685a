#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// URLs, on Boost.URL, whose headers stay inside this folder's one source file.
namespace lockstep::url {

// The address of a server, taken apart. The path and the query keep their escapes.
struct Url {
  std::string scheme;
  std::optional<std::string> user_info;  // With its password, if it has one.
  std::string host;                      // Without the brackets of an IPv6 address. It may be empty.
  std::optional<std::string> port;       // Any number of digits.
  std::string path;
  std::optional<std::string> query;

  // Nothing unless it is from 1 to 65535.
  std::optional<int> port_number() const;

  // The scheme, the host and any port, as they were written.
  std::string origin() const;
};

// Reads `scheme://[user@]host[:port][/path][?query]`. Nothing if the text has another form.
// People type these, so a character that should have been escaped stands for itself. That goes for `#` too, and for
// each `@` but the one before the host.
std::optional<Url> parse(std::string_view text);

// Whether it could be the name or the address of one host: no list, no pattern and no path of a socket.
bool is_plain_host(std::string_view host);

// A `%` that two hex digits do not follow stands for itself, as it does in browsers. The result may be any bytes.
std::string percent_decode(std::string_view text);

// Encodes everything but letters, digits and `-._~`.
std::string percent_encode(std::string_view text);

// The names and values of a query string or a form, in order and with repeats.
std::vector<std::pair<std::string, std::string>> parse_form(std::string_view text);

}  // namespace lockstep::url
