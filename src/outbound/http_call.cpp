#include "outbound/http_call.h"

#include <algorithm>
#include <string_view>

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::outbound {
namespace {

// They say where a request ends, which site it is for or what becomes of its connection.
constexpr std::string_view kClientsOwnHeaders =
    "connection content-length expect host keep-alive te trailer transfer-encoding upgrade";

bool is_header_name_byte(char c) {
  return base::is_alphanumeric(c) || base::contains(std::string_view("!#$%&'*+-.^_`|~"), c);
}

bool is_control(char c) { return static_cast<unsigned char>(c) < 0x20 || c == 0x7F; }

void require_well_formed_header(const std::string& name, const std::string& value) {
  if (name.empty() || !std::ranges::all_of(name, is_header_name_byte)) {
    throw CallFailed(
        "A header's name is empty, or has a character that a name cannot have, such as a space or a colon.");
  }
  if (base::has_word(kClientsOwnHeaders, base::lower(name))) {
    throw CallFailed(fmt::format("The header '{}' cannot be set.", name));
  }
  if (std::ranges::any_of(value, [](char c) { return is_control(c) && c != '\t'; })) {
    throw CallFailed(fmt::format("The header '{}' has a line break or another control character.", name));
  }
}

}  // namespace

void require_well_formed(const HttpCall& call) {
  const std::string method = base::upper(call.method);
  if (!base::has_word("GET HEAD POST PUT PATCH DELETE OPTIONS", method)) {
    throw CallFailed("The method must be GET, HEAD, POST, PUT, PATCH, DELETE or OPTIONS.");
  }
  if (method == "HEAD" && call.body) throw CallFailed("A HEAD request cannot have a body.");
  if (std::ranges::any_of(call.url, is_control))
    throw CallFailed("The URL has a line break or another control character.");
  if (call.timeout.count() <= 0) throw CallFailed("The time limit must be at least 1 ms.");
  for (const auto& [name, value] : call.headers) require_well_formed_header(name, value);
}

}  // namespace lockstep::outbound
