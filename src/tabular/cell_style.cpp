#include "tabular/cell_style.h"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/text.h"
#include "base/time.h"

namespace lockstep::tabular {
namespace {

namespace chrono = std::chrono;
using Kind = CellStyle::Kind;

constexpr double kLastSerial = 2'957'003;  // The last day of 9999, counted from 1904.

// A format's first section in lower case, without its literal text, colours and locales. `[h]` and its like are `[`.
std::string symbols_of(std::string_view code) {
  std::string symbols;
  for (std::size_t at = 0; at < code.size() && code[at] != ';'; ++at) {
    const char c = code[at];
    if (c == '\\' || c == '_' || c == '*') {
      ++at;
    } else if (c == '"' || c == '[') {
      const std::size_t end = std::min(code.find(c == '"' ? '"' : ']', at + 1), code.size());
      const std::string inside = base::lower(code.substr(at + 1, end - at - 1));
      if (c == '[' && base::has_word("h hh m mm s ss", inside)) symbols += '[';
      at = end;
    } else {
      symbols += c;
    }
  }
  return base::lower(symbols);
}

std::string format_serial(double serial, Kind kind, bool counts_from_1904) {
  const chrono::milliseconds total(std::llround(serial * 86'400'000));
  const auto days = chrono::floor<chrono::days>(total);
  const bool is_time = days.count() == 0 && (kind != Kind::date || !counts_from_1904);
  if (is_time || kind == Kind::duration) return base::format_time(total);

  // The 1900 system counts a 29 February that the year did not have.
  const base::Date epoch =
      counts_from_1904 ? chrono::year(1904) / 1 / 1 : chrono::year(1899) / 12 / (days.count() < 60 ? 31 : 30);
  const std::string day = !counts_from_1904 && days.count() == 60 ? "1900-02-29" : base::format_date(epoch + days);
  return total == days ? day : day + " " + base::format_time(total - days);
}

std::string without_noise(double number) {
  return base::Decimal::parse(fmt::format("{:.14e}", number)).value().to_string();
}

}  // namespace

CellStyle CellStyle::built_in(std::int64_t id) {
  const auto is_in = [&](int first, int last) { return id >= first && id <= last; };
  if (is_in(9, 10)) return {Kind::percent};
  if (id == 46) return {Kind::duration};
  if (is_in(18, 21) || is_in(32, 33) || is_in(45, 47)) return {Kind::time};
  return {is_in(14, 22) || is_in(27, 36) || is_in(50, 58) || is_in(71, 81) ? Kind::date : Kind::plain};
}

CellStyle CellStyle::of_format(std::string_view code) {
  if (code == kRecordMark) return {Kind::record_mark};
  const std::string symbols = symbols_of(code);
  const auto has = [&](const char* any) { return symbols.find_first_of(any) != std::string::npos; };
  if (has("[")) return {Kind::duration};
  if (has("%")) return {Kind::percent};
  if (has("yd")) return {Kind::date};
  if (has("hs")) return {Kind::time};
  if (has("m")) return {Kind::date};
  const auto zeros = std::ranges::count(symbols, '0');
  const bool is_padded = zeros > 1 && zeros < 32 && symbols.find_first_not_of("0- ") == std::string::npos;
  return is_padded ? CellStyle{Kind::padded, static_cast<std::uint8_t>(zeros)} : CellStyle{};
}

void CellStyle::read(std::string_view stored, bool counts_from_1904, Cell& cell) const {
  const auto exact = base::Decimal::parse(stored);
  const auto number = exact ? exact->to_double() : std::nullopt;
  const bool is_moment = kind == Kind::date || kind == Kind::time || kind == Kind::duration;
  const double last_serial = kLastSerial + (counts_from_1904 ? 0 : 1462);
  if (!number || std::abs(*number) > 1e306 || (is_moment && (*number < 0 || *number >= last_serial + 1))) {
    cell.value = is_moment ? "a date out of range" : "a number out of range";
    cell.is_error = true;
  } else if (is_moment) {
    cell.value = format_serial(*number, kind, counts_from_1904);
  } else if (kind == Kind::percent) {
    cell.value = json::Number{without_noise(*number * 100)};
    cell.shown = cell.value.number_text() + "%";
  } else {
    const bool is_whole = base::parse_integer(stored).has_value();
    cell.value = json::Number{is_whole || stored.size() <= 15 ? exact->to_string() : without_noise(*number)};
    if (kind == Kind::padded && is_whole && *number >= 0) {
      cell.shown = fmt::format("{:0>{}}", cell.value.number_text(), int{width});
    }
  }
}

}  // namespace lockstep::tabular
