#include "model/fields/secret_key.h"

#include <stdexcept>

#include <sodium.h>

#include "base/crypto.h"

namespace lockstep::model {
namespace {

constexpr std::size_t kNonceBytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t kTagBytes = crypto_aead_xchacha20poly1305_ietf_ABYTES;

const unsigned char* in(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }
unsigned char* out(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

}  // namespace

SecretKey::SecretKey(std::string bytes)
    : bytes_(std::move(bytes)), prefix_("v1:" + base::hex(base::sha256("key name " + bytes_).substr(0, 4)) + ":") {
  if (sodium_init() < 0) throw std::runtime_error("libsodium could not start");
}

std::optional<SecretKey> SecretKey::parse(std::string_view hex) {
  std::optional<std::string> bytes = base::from_hex(hex);
  if (!bytes || bytes->size() != crypto_aead_xchacha20poly1305_ietf_KEYBYTES) return std::nullopt;
  return SecretKey(std::move(*bytes));
}

std::string SecretKey::seal(std::string_view secret, std::string_view place) const {
  const std::string nonce = base::random_bytes(kNonceBytes);
  std::string box(secret.size() + kTagBytes, '\0');
  crypto_aead_xchacha20poly1305_ietf_encrypt(out(box), nullptr, in(secret), secret.size(), in(place), place.size(),
                                             nullptr, in(nonce), in(bytes_));
  return prefix_ + base::base64(nonce + box);
}

std::optional<std::string> SecretKey::open(std::string_view sealed, std::string_view place) const {
  if (!sealed.starts_with(prefix_)) return std::nullopt;
  const std::string bytes = base::from_base64(sealed.substr(prefix_.size())).value_or("");
  if (bytes.size() < kNonceBytes + kTagBytes) return std::nullopt;
  const std::string_view box = std::string_view(bytes).substr(kNonceBytes);
  std::string secret(box.size() - kTagBytes, '\0');
  const int failed = crypto_aead_xchacha20poly1305_ietf_decrypt(out(secret), nullptr, nullptr, in(box), box.size(),
                                                                in(place), place.size(), in(bytes), in(bytes_));
  return failed == 0 ? std::optional(std::move(secret)) : std::nullopt;
}

}  // namespace lockstep::model
