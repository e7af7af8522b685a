#pragma once

#include <string>
#include <string_view>

namespace lockstep::rest {

// For HTML text, and for a quoted attribute.
inline std::string escape(std::string_view text) {
  constexpr std::string_view kMarkup = "&<>\"'";
  std::string escaped;
  for (const char c : text) {
    if (kMarkup.find(c) == std::string_view::npos) {
      escaped += c;
    } else {
      escaped.append("&#").append(std::to_string(static_cast<int>(c))).append(";");
    }
  }
  return escaped;
}

}  // namespace lockstep::rest
