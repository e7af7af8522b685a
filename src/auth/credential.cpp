#include "auth/credential.h"

#include "base/crypto.h"

namespace lockstep::auth {

Credential Credential::from_token(std::string_view token) {
  if (token.find('.') != std::string_view::npos) return from_signed_token(token);
  return token.empty() ? Credential() : Credential{token_digest(token), std::string(token)};
}

Credential Credential::from_signed_token(std::string_view signed_token) {
  const std::string_view token = signed_token.substr(0, signed_token.find('.'));
  const bool is_session = signed_token == auth::signed_token(token) && !token.starts_with(kApiKeyPrefix);
  return is_session ? from_token(token) : Credential();
}

Credential Credential::from_api_key(std::string_view key) {
  return key.starts_with(kApiKeyPrefix) ? Credential{token_digest(key), std::string(key)} : Credential();
}

// The digest of a token has no space.
constexpr std::string_view kUserPrefix = "user ";

Credential Credential::of_user(std::string_view user_id) { return {std::string(kUserPrefix).append(user_id)}; }

std::optional<std::string_view> Credential::user_id() const {
  if (!token.empty() || !digest.starts_with(kUserPrefix)) return std::nullopt;
  return std::string_view(digest).substr(kUserPrefix.size());
}

std::string new_token() {
  for (;;) {
    std::string token = base::random_text(32);
    if (!token.starts_with(kApiKeyPrefix)) return token;
  }
}

std::string new_api_key() { return std::string(kApiKeyPrefix) + base::random_text(43); }

std::string token_digest(std::string_view token) { return base::hex(base::sha256(token)); }

std::string signed_token(std::string_view token) {
  return std::string(token) + "." + base::base64(base::sha256("lockstep session " + std::string(token)));
}

}  // namespace lockstep::auth
