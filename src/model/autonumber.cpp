#include "model/autonumber.h"

namespace lockstep::model {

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
