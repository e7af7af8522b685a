#include "base/crypto.h"

#include <algorithm>
#include <charconv>
#include <stdexcept>

#include <openssl/evp.h>
#include <openssl/rand.h>

#include "base/text.h"

namespace lockstep::base {
namespace {

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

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

std::string hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  text.reserve(bytes.size() * 2);
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    text += kDigits[byte >> 4U];
    text += kDigits[byte & 15U];
  }
  return text;
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(bytes_of(text), reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> from_hex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(2)) {
    unsigned char byte = 0;
    if (std::from_chars(text.data(), text.data() + 2, byte, 16).ptr != text.data() + 2) return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string digits(text);
  std::erase_if(digits, is_space);
  digits.erase(digits.find_last_not_of('=') + 1);
  if (digits.size() % 4 == 1 || digits.find('=') != std::string::npos) return std::nullopt;
  const std::size_t length = digits.size() * 3 / 4;
  digits.resize((digits.size() + 3) / 4 * 4, 'A');
  std::string bytes(digits.size() / 4 * 3, '\0');
  if (EVP_DecodeBlock(bytes_of(bytes), bytes_of(digits), static_cast<int>(digits.size())) < 0) return std::nullopt;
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

}  // namespace lockstep::base
