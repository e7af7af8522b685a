#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace lockstep::base {

// The 32 bytes of the digest.
std::string sha256(std::string_view bytes);

std::string hex(std::string_view bytes);
std::string base64(std::string_view bytes);

// Characters of A-Za-z0-9_- from the system's secure generator, six bits each.
std::string random_text(std::size_t length);

// The id of a new record.
inline std::string new_id() { return random_text(16); }

}  // namespace lockstep::base
