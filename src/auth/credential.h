#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::auth {

inline constexpr std::chrono::days kSessionLifetime{7};

// Every API key begins with it, and no session token does.
inline constexpr std::string_view kApiKeyPrefix = "osk_";

// What a request shows to say who sent it. Caches and the database keep only the digest.
struct Credential {
  std::string digest;  // Empty if nothing usable was shown.
  std::string token;

  bool is_api_key() const { return token.starts_with(kApiKeyPrefix); }

  // For background work, which shows nothing: it stands for the user with their present rights. With an empty id it
  // stands for nobody, in the installation's organization. No request can give one.
  static Credential of_user(std::string_view user_id);
  std::optional<std::string_view> user_id() const;  // Nothing for any other credential.

  // An API key, or a session token, bare or in its signed form.
  static Credential from_token(std::string_view token);

  // A session token in its signed form only, as a cookie carries it.
  static Credential from_signed_token(std::string_view signed_token);

  static Credential from_api_key(std::string_view key);
};

std::string new_token();
std::string new_api_key();
std::string token_digest(std::string_view token);

// `token.check`, the form that clients expect in the cookie. The token is the secret; the check needs no key, so
// replicas share none.
std::string signed_token(std::string_view token);

}  // namespace lockstep::auth
