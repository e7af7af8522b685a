#pragma once

#include <string>
#include <string_view>

namespace lockstep::auth {

// What a request shows to say who sent it. Caches and the database keep only the digest.
struct Credential {
  std::string digest;  // Empty if nothing usable was shown.
  std::string token;

  // A session token, bare or in its signed form.
  static Credential from_token(std::string_view token);

  // The signed form only, as a cookie carries it.
  static Credential from_signed_token(std::string_view signed_token);
};

std::string new_token();
std::string token_digest(std::string_view token);

// `token.check`, the form that clients expect in the cookie. The token is the secret; the check needs no key, so
// replicas share none.
std::string signed_token(std::string_view token);

}  // namespace lockstep::auth
