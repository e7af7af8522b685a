#include "auth/password.h"

#include <array>
#include <stdexcept>

#include <sodium.h>

namespace lockstep::auth {
namespace {

constexpr unsigned kPasses = 2;
constexpr std::size_t kMemoryBytes = std::size_t{19} << 20U;

void initialize() {
  if (sodium_init() < 0) throw std::runtime_error("libsodium could not start");
}

}  // namespace

std::string hash_password(const std::string& password) {
  initialize();
  std::array<char, crypto_pwhash_STRBYTES> hash{};
  if (crypto_pwhash_str_alg(hash.data(), password.data(), password.size(), kPasses, kMemoryBytes,
                            crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw std::runtime_error("there is not enough memory to hash a password");
  }
  return hash.data();
}

bool verify_password(const std::string& hash, const std::string& password) {
  initialize();
  if (!hash.empty()) return crypto_pwhash_str_verify(hash.c_str(), password.data(), password.size()) == 0;
  hash_password(password);
  return false;
}

}  // namespace lockstep::auth
