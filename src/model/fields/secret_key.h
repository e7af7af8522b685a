#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace lockstep::model {

// What every reply shows in place of a secret.
inline constexpr std::string_view kMask = "••••••••";

// The key that secrets are encrypted with. It is never in the database. Any thread may use it.
class SecretKey {
 public:
  // Nothing unless the text is 64 hex digits.
  static std::optional<SecretKey> parse(std::string_view hex);

  // Gives `v1:`, eight hex digits that name the key, `:`, and in base 64 a random nonce and the secret under
  // XChaCha20-Poly1305. `place`, such as `object.field`, is authenticated, so the text is of no use elsewhere.
  std::string seal(std::string_view secret, std::string_view place) const;

  // Nothing if the text was sealed with another key or for another place, or was altered.
  std::optional<std::string> open(std::string_view sealed, std::string_view place) const;

 private:
  explicit SecretKey(std::string bytes);

  std::string bytes_;
  std::string prefix_;
};

}  // namespace lockstep::model
