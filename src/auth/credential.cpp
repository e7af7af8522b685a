#include "auth/credential.h"

#include "base/crypto.h"

namespace lockstep::auth {

Credential Credential::from_token(std::string_view token) {
  if (token.find('.') != std::string_view::npos) return from_signed_token(token);
  return token.empty() ? Credential() : Credential{token_digest(token), std::string(token)};
}

Credential Credential::from_signed_token(std::string_view signed_token) {
  const std::string_view token = signed_token.substr(0, signed_token.find('.'));
  return signed_token == auth::signed_token(token) ? from_token(token) : Credential();
}

std::string new_token() { return base::random_text(32); }

std::string token_digest(std::string_view token) { return base::hex(base::sha256(token)); }

std::string signed_token(std::string_view token) {
  return std::string(token) + "." + base::base64(base::sha256("lockstep session " + std::string(token)));
}

}  // namespace lockstep::auth
