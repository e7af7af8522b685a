#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"

namespace lockstep::base {

// The 32 bytes of the digest.
std::string sha256(std::string_view bytes);
std::string hmac_sha256(std::string_view key, std::string_view bytes);

// The time that it takes tells nothing about where two secrets differ.
bool is_same_secret(std::string_view a, std::string_view b);

std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);

// Nothing for text that is not in that encoding. Base 64 may have white space in it.
std::optional<std::string> from_hex(std::string_view text);
std::optional<std::string> from_base64(std::string_view text);

// From the system's secure generator.
std::string random_bytes(std::size_t length);

// From 0 to 1, for spreading waits.
inline double random_fraction() { return static_cast<unsigned char>(random_bytes(1).front()) / 255.0; }

// Characters of A-Za-z0-9_- from the system's secure generator, six bits each.
std::string random_text(std::size_t length);

// An id that cannot be guessed.
inline std::string new_id() { return random_text(16); }

// The id of a new record: the millisecond, a count within it, and 42 random bits. Each sorts after those that this
// process made before. New keys also share the index's last page, so a commit writes one page for them all.
std::string ascending_id(Instant now);

}  // namespace lockstep::base
