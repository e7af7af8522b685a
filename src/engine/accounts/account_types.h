#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "json/value.h"

// What routes pass to the use cases of accounts, and get from them.
namespace lockstep::engine {

// Where a request came from.
struct Client {
  std::string address;
  std::string network;  // The addresses that count as this one client.
  std::string user_agent;
};

// What a new password does to the user's API keys.
enum class OldKeys { kept, revoked };

struct SignedIn {
  std::optional<std::string> token;
  json::Object user;
  std::optional<json::Array> api_keys;  // After a change of password: see list_old_keys().
};

// A part of a list.
struct Slice {
  std::int64_t limit = 0;
  std::int64_t offset = 0;
};

struct UserQuery {
  std::string search;  // Text that the address, or else the name, must contain, in any ASCII case.
  bool searches_name = false;
  Slice slice;
};

}  // namespace lockstep::engine
