#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace lockstep::base {

// The 32 bytes of the digest.
std::string sha256(std::string_view bytes);

std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);

// Nothing for text that is not in that encoding. Base 64 may have white space in it.
std::optional<std::string> from_hex(std::string_view text);
std::optional<std::string> from_base64(std::string_view text);

// From the system's secure generator.
std::string random_bytes(std::size_t length);

// Characters of A-Za-z0-9_- from the system's secure generator, six bits each.
std::string random_text(std::size_t length);

// The id of a new record.
inline std::string new_id() { return random_text(16); }

}  // namespace lockstep::base
