#pragma once

#include <string>
#include <string_view>

namespace lockstep::redis {

struct ServerAddress {
  std::string host;
  int port = 6379;
  std::string user;
  std::string password;
};

// Reads `redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]`. Channels are the same in every database.
// Throws std::invalid_argument with a message that does not repeat the URL.
ServerAddress parse_address(std::string_view text);

}  // namespace lockstep::redis
