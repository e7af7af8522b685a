#include "model/fields/autonumber.h"

#include <fmt/core.h>

#include "base/text.h"

namespace lockstep::model {

std::string Autonumber::with_count(std::int64_t count) const {
  return fmt::format("{}{:0{}}{}", prefix, count, width, suffix);
}

std::optional<std::int64_t> Autonumber::count_in(std::string_view text) const {
  constexpr std::size_t kMaxDigits = 18;  // The counter must have room left.
  const std::size_t frame = prefix.size() + suffix.size();
  if (text.size() <= frame || !text.starts_with(prefix) || !text.ends_with(suffix)) return std::nullopt;
  const std::string_view digits = text.substr(prefix.size(), text.size() - frame);
  return digits.size() <= kMaxDigits && base::is_digit(digits.front()) ? base::parse_integer(digits) : std::nullopt;
}

Autonumber render_autonumber(std::string_view format, base::Date today,
                             base::FunctionRef<std::string(std::string_view)> field) {
  const std::string date = base::format_date(today);
  const auto token_text = [&](std::string_view token) -> std::string {
    if (token == "YYYY") return date.substr(0, 4);
    if (token == "YY") return date.substr(2, 2);
    if (token == "MM") return date.substr(5, 2);
    if (token == "DD") return date.substr(8, 2);
    if (token == "YYYYMMDD") return date.substr(0, 4) + date.substr(5, 2) + date.substr(8, 2);
    return field(token);
  };

  Autonumber number;
  std::string* part = &number.prefix;
  for (;;) {
    const std::size_t open = format.find('{');
    const std::size_t close = format.find('}', open);
    if (close == std::string_view::npos) break;
    part->append(format.substr(0, open));
    const std::string_view token = format.substr(open + 1, close - open - 1);
    if (token.find_first_not_of('0') != std::string_view::npos) {
      part->append(token_text(token));
    } else if (part == &number.prefix && !token.empty()) {
      number.width = token.size();
      part = &number.suffix;
    } else {
      part->append(format.substr(open, close - open + 1));
    }
    format.remove_prefix(close + 1);
  }
  part->append(format);
  return number;
}

}  // namespace lockstep::model
