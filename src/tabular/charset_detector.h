#pragma once

#include <optional>
#include <string>
#include <string_view>

// Asks ICU what encoding a file is in. Each call gives a name that iconv may know, or nothing if ICU is unsure.
namespace lockstep::tabular {

// UTF-16 or UTF-32, without a byte order mark.
std::optional<std::string> detect_wide_encoding(std::string_view bytes);

// An encoding that has ASCII in it, such as windows-1250 or Shift_JIS.
std::optional<std::string> detect_legacy_encoding(std::string_view bytes);

}  // namespace lockstep::tabular
