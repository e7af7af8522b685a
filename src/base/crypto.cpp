#include "base/crypto.h"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sodium.h>
#include <sodium/utils.h>

#include "base/text.h"

namespace lockstep::base {
namespace {

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

const unsigned char* bytes_of(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

}  // namespace

std::string sha256(std::string_view bytes) {
  // Fetched once: looking the algorithm up costs more than hashing a token.
  static const EVP_MD* const kAlgorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::string digest(32, '\0');
  if (EVP_Digest(bytes.data(), bytes.size(), bytes_of(digest), nullptr, kAlgorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL could not compute SHA-256");
  }
  return digest;
}

// libsodium ends its text with a NUL, for which a std::string has room.
std::string hex(std::string_view bytes) {
  std::string text(bytes.size() * 2, '\0');
  sodium_bin2hex(text.data(), text.size() + 1, bytes_of(bytes), bytes.size());
  return text;
}

std::string base64(std::string_view bytes) {
  std::string text(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL) - 1, '\0');
  sodium_bin2base64(text.data(), text.size() + 1, bytes_of(bytes), bytes.size(), sodium_base64_VARIANT_ORIGINAL);
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  std::string bytes(text.size() / 2, '\0');
  if (sodium_hex2bin(bytes_of(bytes), bytes.size(), text.data(), text.size(), nullptr, nullptr, nullptr) != 0)
    return std::nullopt;
  return bytes;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, is_space);
  digits.erase(digits.find_last_not_of('=') + 1);
  // libsodium 1.0.18 would take a byte outside ASCII for a digit.
  const auto is_ascii = [](char c) { return static_cast<unsigned char>(c) < 0x80U; };
  if (digits.size() % 4 == 1 || !std::ranges::all_of(digits, is_ascii)) return std::nullopt;

  // With its last group filled up, text is taken whatever its padding and its spare bits were.
  const std::size_t length = digits.size() * 3 / 4;
  digits.resize((digits.size() + 3) / 4 * 4, 'A');
  std::string bytes(digits.size() / 4 * 3, '\0');
  if (sodium_base642bin(bytes_of(bytes), bytes.size(), digits.data(), digits.size(), nullptr, nullptr, nullptr,
                        sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0)
    return std::nullopt;
  bytes.resize(length);
  return bytes;
}

std::string random_bytes(std::size_t length) {
  std::string bytes(length, '\0');
  if (RAND_bytes(bytes_of(bytes), static_cast<int>(length)) != 1) {
    throw std::runtime_error("OpenSSL could not generate random bytes");
  }
  return bytes;
}

std::string random_text(std::size_t length) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  // A call to the generator costs as much for one id as for sixty.
  thread_local std::string stock;
  if (stock.size() < length) stock = random_bytes(std::max<std::size_t>(length, 1024));
  std::string text = stock.substr(stock.size() - length);
  OPENSSL_cleanse(stock.data() + stock.size() - length, length);
  stock.resize(stock.size() - length);
  for (char& c : text) c = kAlphabet[static_cast<unsigned char>(c) & 63U];
  return text;
}

std::string ascending_id(Instant now) {
  constexpr std::string_view kDigits = "-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ_abcdefghijklmnopqrstuvwxyz";
  constexpr unsigned kCountBits = 12;
  static std::atomic<std::uint64_t> latest;
  const std::uint64_t first = static_cast<std::uint64_t>(now.time_since_epoch().count()) << kCountBits;
  std::uint64_t seen = latest.load();
  std::uint64_t tick = 0;
  do {
    tick = std::max(first, seen + 1);
  } while (!latest.compare_exchange_weak(seen, tick));

  std::string id = new_id();
  for (std::size_t place = 9; place-- > 0; tick /= kDigits.size()) id[place] = kDigits[tick % kDigits.size()];
  return id;
}

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  std::string digest(crypto_auth_hmacsha256_BYTES, '\0');
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, reinterpret_cast<const unsigned char*>(key.data()), key.size());
  crypto_auth_hmacsha256_update(&state, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  crypto_auth_hmacsha256_final(&state, reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

bool is_same_secret(std::string_view a, std::string_view b) {
  const std::string digest = sha256(a);
  return sodium_memcmp(digest.data(), sha256(b).data(), digest.size()) == 0;
}

}  // namespace lockstep::base
