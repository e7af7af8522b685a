#include "json/write.h"

#include <cstdint>
#include <cstring>

#include "base/crypto.h"
#include "base/text.h"

namespace lockstep::json {
namespace {

void write_escape(std::string& out, char c) {
  constexpr std::string_view kPlain = "\"\\\b\f\n\r\t";
  constexpr std::string_view kEscaped = "\"\\bfnrt";
  out += '\\';
  if (const std::size_t at = kPlain.find(c); at != std::string_view::npos) {
    out += kEscaped[at];
  } else {
    out.append("u00").append(base::hex(std::string_view(&c, 1)));
  }
}

using Word = std::uint64_t;

// Whether the text starts with a word's worth of ASCII that needs no escape.
bool starts_plain(std::string_view text) {
  constexpr Word kEachByte = ~Word{0} / 0xFF;
  if (text.size() < sizeof(Word)) return false;
  Word word = 0;
  std::memcpy(&word, text.data(), sizeof word);
  // Among ASCII bytes, a subtraction sets a high bit only if one of them is below the limit.
  const auto below = [](Word bytes, Word limit) { return bytes - kEachByte * limit; };
  const auto equal_to = [&](Word byte) { return below(word ^ (kEachByte * byte), 1); };
  return ((word | below(word, ' ') | equal_to('"') | equal_to('\\')) & (kEachByte * 0x80)) == 0;
}

}  // namespace

void write_string(std::string& out, std::string_view text) {
  out += '"';
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (starts_plain(text.substr(at))) {
      at += sizeof(Word);
      continue;
    }
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool needs_escape = byte < 0x20 || byte == '"' || byte == '\\';
    const std::size_t length = byte < 0x80 ? 1 : base::utf8_sequence_length(text.substr(at));
    if (!needs_escape && length > 0) {
      at += length;
      continue;
    }
    out.append(text, copied, at - copied);
    if (needs_escape) {
      write_escape(out, text[at]);
    } else {
      out += "\xEF\xBF\xBD";
    }
    copied = ++at;
  }
  out.append(text, copied);
  out += '"';
}

void write(std::string& out, const Value& value) {
  if (value.is_string()) {
    write_string(out, value.string());
  } else if (value.is_number()) {
    out += value.number_text();
  } else if (value.is_array()) {
    out += '[';
    for (const Value& element : value.array()) {
      if (&element != value.array().data()) out += ',';
      write(out, element);
    }
    out += ']';
  } else if (value.is_object()) {
    out += '{';
    for (const Member& member : value.object()) {
      if (&member != value.object().begin()) out += ',';
      write_string(out, member.key);
      out += ':';
      write(out, member.value);
    }
    out += '}';
  } else {
    out += value.is_null() ? "null" : value.is_true() ? "true" : "false";
  }
}

std::string to_string(const Value& value) {
  std::string text;
  write(text, value);
  return text;
}

}  // namespace lockstep::json
