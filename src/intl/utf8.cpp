#include "intl/utf8.h"

#include <array>

#include <utf8proc.h>

namespace lockstep::intl {

Character take_character(std::string_view& text) {
  if (text.empty()) return {-1, text};
  Code code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  const std::string_view bytes = text.substr(0, length > 0 ? static_cast<std::size_t>(length) : 1);
  text.remove_prefix(bytes.size());
  return {code, bytes};
}

void append_character(std::string& out, Code code) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  out.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code, bytes.data()));
}

}  // namespace lockstep::intl
