#pragma once

#include <string>
#include <string_view>

// Case and white space as JavaScript has them, in no locale. Bytes that are not UTF-8 stay as they are.
namespace lockstep::expr {

// One character may become several: `ß` is `SS`.
std::string to_upper(std::string_view text);

// `Σ` is `ς` at the end of a word.
std::string to_lower(std::string_view text);

std::string_view trim_spaces(std::string_view text);

}  // namespace lockstep::expr
