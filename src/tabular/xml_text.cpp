#include "tabular/xml_text.h"

#include <charconv>
#include <optional>

#include <fmt/core.h>

#include "base/text.h"
#include "json/parse.h"

namespace lockstep::tabular {
namespace {

constexpr std::size_t kEscapeLength = 7;

bool starts_with_escape(std::string_view text) {
  if (text.size() < kEscapeLength || !text.starts_with("_x") || text[6] != '_') return false;
  unsigned unit = 0;
  return std::from_chars(&text[2], &text[6], unit, 16).ptr == &text[6];
}

}  // namespace

std::string escape_cell_text(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const auto byte = static_cast<unsigned char>(text.front());
    const std::size_t length = base::utf8_sequence_length(text);
    if (text.starts_with("_x") || (byte < 0x20 && byte != '\t' && byte != '\n')) {
      // A later escape could supply the closing underscore, so four hex digits are enough.
      const bool is_harmless = byte == '_' && !starts_with_escape(std::string(text.substr(0, 6)) + '_');
      escaped += is_harmless ? "_" : fmt::format("_x{:04X}_", byte);
    } else if (text.starts_with("\xEF\xBF\xBE") || text.starts_with("\xEF\xBF\xBF")) {
      escaped += text[2] == '\xBE' ? "_xFFFE_" : "_xFFFF_";
    } else {
      escaped += length == 0 ? "\uFFFD" : text.substr(0, length);
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return escaped;
}

std::string unescape_cell_text(std::string text) {
  if (text.find("_x") == std::string::npos) return text;
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    // The escapes are UTF-16 units, as JSON's are, and two in a row may be one character.
    std::string units;
    std::size_t length = 0;
    for (; starts_with_escape(rest.substr(length)); length += kEscapeLength) {
      units.append("\\u").append(rest.substr(length + 2, 4));
    }
    const auto decoded = units.empty() ? std::nullopt : json::try_parse('"' + units + '"');
    length = std::max<std::size_t>(length, 1);
    plain += decoded ? decoded->string() : rest.substr(0, length);
    rest.remove_prefix(length);
  }
  return plain;
}

std::string read_rich_text(XmlPart& part) {
  std::string text;
  const auto read_plain = [&] {
    if (part.name() == "t") part.read_text(text);
  };
  part.each_child([&] { part.name() == "r" ? part.each_child(read_plain) : read_plain(); });
  return unescape_cell_text(std::move(text));
}

}  // namespace lockstep::tabular
