#include "tabular/encoding.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <set>
#include <utility>

#include <fmt/core.h>
#include <iconv.h>

#include "base/error.h"
#include "base/scope_exit.h"
#include "base/text.h"
#include "tabular/charset_detector.h"
#include "tabular/row.h"

namespace lockstep::tabular {
namespace {

using namespace std::string_view_literals;

struct Signature {
  std::string_view start;
  std::string_view name;
};

constexpr Signature kBinaries[] = {
    {"\xD0\xCF\x11\xE0", "an .xls workbook, or one with a password"},
    {"%PDF-", "a PDF document"},
    {"\x1F\x8B", "a gzip archive"},
    {"7z\xBC\xAF", "a 7z archive"},
    {"Rar!\x1A", "a RAR archive"},
    {"PAR1\x15", "a Parquet file"},
    {"SQLite format 3\0"sv, "a SQLite database"},
    {"\x89PNG", "a PNG image"},
    {"\xFF\xD8\xFF", "a JPEG image"},
};

constexpr Signature kByteOrderMarks[] = {
    {"\xEF\xBB\xBF", "UTF-8"}, {"\xFF\xFE\0\0"sv, "UTF-32LE"}, {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},  {"\xFE\xFF", "UTF-16BE"},
};

[[noreturn]] void refuse_encoding(std::string_view before, std::string_view encoding) {
  refuse(fmt::format("Line {} is not text in {}. Save the file as UTF-8, or name its encoding with `encoding`.",
                     line_after(before), encoding));
}

std::size_t utf8_prefix_length(std::string_view bytes) {
  std::size_t at = 0;
  while (at < bytes.size()) {
    const std::size_t length =
        static_cast<unsigned char>(bytes[at]) < 0x80 ? 1 : base::utf8_sequence_length(bytes.substr(at));
    if (length == 0) break;
    at += length;
  }
  return at;
}

// Null for an unknown encoding.
iconv_t open_converter(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  return reinterpret_cast<std::intptr_t>(converter) == -1 ? nullptr : converter;
}

std::string_view convert(std::string_view bytes, const std::string& encoding, base::Spool& room) {
  iconv_t converter = open_converter(encoding);
  if (converter == nullptr) refuse(fmt::format("This server cannot read the encoding {}.", encoding));
  const base::ScopeExit close([&] { iconv_close(converter); });

  std::string piece(std::size_t{64} << 10U, '\0');
  char* in = const_cast<char*>(bytes.data());  // iconv does not write to it.
  std::size_t in_left = bytes.size();
  for (bool is_flushed = false; !is_flushed;) {
    char* out = piece.data();
    std::size_t out_left = piece.size();
    is_flushed = in_left == 0;  // Some encodings hold a letter back until they know that no accent follows.
    const std::size_t result = iconv(converter, is_flushed ? nullptr : &in, &in_left, &out, &out_left);
    const bool has_failed = result == static_cast<std::size_t>(-1) && errno != E2BIG;
    room.append({piece.data(), piece.size() - out_left});
    if (has_failed) refuse_encoding(room.view(), encoding);
  }
  return room.view();
}

// Whether it makes no difference which of these encodings, of one byte a character, the text is in.
bool reads_alike(std::string_view bytes, std::initializer_list<const char*> encodings) {
  std::array<bool, 256> is_seen{};
  std::string distinct;
  for (const char byte : bytes) {
    if (!std::exchange(is_seen.at(static_cast<unsigned char>(byte)), true)) distinct += byte;
  }
  std::set<std::string> readings;
  try {
    for (const char* encoding : encodings) {
      base::Spool room;
      readings.emplace(convert(distinct, encoding, room));
    }
  } catch (const Error&) {
    return false;
  }
  return readings.size() == 1;
}

// The detector knows neither Mac Roman nor the DOS code pages, and takes them for Windows-1252. They have accented
// letters where that has signs such as `‚` and capitals such as `Ž`. Nor is UTF-8 with a damaged byte Windows-1252.
bool could_be_western(std::string_view bytes) {
  constexpr std::string_view kStrays = "\x82\x83\x84\x86\x87\x88\x89\x8A\x8B\x8C\x8E\x9F";
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    if (static_cast<unsigned char>(bytes[at]) < 0x80) continue;
    if (base::utf8_sequence_length(bytes.substr(at)) > 0) return false;
    if (at == 0 || !base::contains(kStrays, bytes[at])) continue;
    const bool is_before_lower = at + 1 < bytes.size() && base::is_lower(bytes[at + 1]);
    if (base::is_lower(bytes[at - 1]) || (base::is_alphanumeric(bytes[at - 1]) && is_before_lower)) return false;
  }
  return true;
}

// UTF-8 where it is in doubt, so that reading it names the first line that is not.
std::string find_encoding(std::string_view bytes) {
  if (bytes.substr(0, bytes.find_first_of("\r\n")).find('\0') != std::string_view::npos) {
    if (std::optional<std::string> wide = detect_wide_encoding(bytes)) return std::move(*wide);
    refuse("The file is binary. Send CSV, JSON or an .xlsx workbook, or name its encoding with `encoding`.");
  }
  if (utf8_prefix_length(bytes) == bytes.size()) return "UTF-8";
  const std::string found = reads_alike(bytes, {"windows-1252", "windows-1250", "windows-1254"})
                                ? "windows-1252"
                                : detect_legacy_encoding(bytes).value_or("UTF-8");
  if (found == "windows-1252" || found == "ISO-8859-1") return could_be_western(bytes) ? "windows-1252" : "UTF-8";
  // The detector tells these two apart only by bytes that Polish, for one, can do without.
  return found == "ISO-8859-2" && !reads_alike(bytes, {"ISO-8859-2", "windows-1250"}) ? "UTF-8" : found;
}

}  // namespace

bool is_zip(std::string_view bytes) { return bytes.starts_with("PK\x03\x04"); }

void refuse_binary(std::string_view bytes) {
  for (const auto& [start, name] : kBinaries) {
    if (bytes.starts_with(start)) refuse(fmt::format("The file is {}. Save it as .xlsx or CSV.", name));
  }
}

bool is_known_encoding(const std::string& name) {
  // To iconv an empty name is the locale's encoding, and `//IGNORE` drops what does not fit.
  const auto is_plain = [](char c) { return base::is_alphanumeric(c) || c == '-' || c == '_'; };
  iconv_t converter = !name.empty() && std::ranges::all_of(name, is_plain) ? open_converter(name) : nullptr;
  return converter != nullptr && iconv_close(converter) == 0;
}

std::string_view without_utf8_mark(std::string_view text) {
  constexpr std::string_view kMark = "\uFEFF";
  return text.starts_with(kMark) ? text.substr(kMark.size()) : text;
}

std::string_view decode(std::string_view bytes, const std::string& encoding, base::Spool& room) {
  std::string chosen = encoding;
  for (const auto& [mark, name] : kByteOrderMarks) {
    if (!bytes.starts_with(mark)) continue;
    bytes.remove_prefix(mark.size());
    chosen = name;
    break;
  }
  if (chosen.empty()) chosen = find_encoding(bytes);
  if (!base::equals_ignoring_case(chosen, "UTF-8")) return convert(bytes, chosen, room);
  const std::size_t length = utf8_prefix_length(bytes);
  if (length < bytes.size()) refuse_encoding(bytes.substr(0, length), "UTF-8");
  return bytes;
}

}  // namespace lockstep::tabular
