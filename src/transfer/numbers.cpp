#include "transfer/numbers.h"

#include <initializer_list>

#include "base/text.h"
#include "tabular/row.h"

namespace lockstep::transfer {
namespace {

using Signs = std::initializer_list<std::string_view>;

bool take_front(std::string_view& text, Signs signs) {
  for (const std::string_view sign : signs) {
    if (!text.starts_with(sign)) continue;
    text = tabular::trim(text.substr(sign.size()));
    return true;
  }
  return false;
}

bool take_back(std::string_view& text, Signs signs) {
  for (const std::string_view sign : signs) {
    if (!text.ends_with(sign)) continue;
    text = tabular::trim(text.substr(0, text.size() - sign.size()));
    return true;
  }
  return false;
}

// Removes one sign and one unit from around the digits, and tells whether the sign was a minus.
bool take_affixes(std::string_view& text) {
  if (text.empty() || (base::is_digit(text.front()) && base::is_digit(text.back()))) return false;
  const Signs currencies = {"$", "€", "£", "¥", "￥"};
  const Signs minuses = {"-", "−"};
  const auto take_unit = [&] {
    return take_front(text, currencies) || take_back(text, currencies) || take_back(text, {"%"});
  };
  const bool had_unit = take_unit();
  const bool is_bracketed = text.starts_with('(') && text.ends_with(')');
  if (is_bracketed) text = tabular::trim(text.substr(1, text.size() - 2));
  const bool is_negative = is_bracketed || take_front(text, minuses) || take_back(text, minuses);
  if (!is_negative) take_front(text, {"+"});
  if (!had_unit) take_unit();
  return is_negative;
}

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && base::is_digit(text[count])) ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

// Appends the digits before the separator. Groups have three digits, or two before the last as in India.
bool take_whole_part(std::string_view& text, char separator, std::string& plain) {
  const std::string_view first = take_digits(text);
  plain += first;
  if (text.empty() || text.front() == separator) return true;
  for (const std::string_view mark : Signs{separator == '.' ? "," : ".", " ", "\u00A0", "\u202F", "'", "’"}) {
    if (!text.starts_with(mark)) continue;
    if (first.empty() || first.size() > 3 || first.front() == '0') return false;
    std::string_view group;
    while (text.starts_with(mark)) {
      text.remove_prefix(mark.size());
      group = take_digits(text);
      if (group.size() != 3 && (group.size() != 2 || mark != ",")) return false;
      plain += group;
    }
    return group.size() == 3 && text.find_first_of("eE") == std::string_view::npos;
  }
  return true;
}

}  // namespace

std::optional<base::Decimal> read_number(std::string_view text, char separator) {
  std::string plain = take_affixes(text) ? "-" : "";
  if (!take_whole_part(text, separator, plain)) return std::nullopt;
  if (text.starts_with(separator)) {
    text.remove_prefix(1);
    plain.append(".").append(take_digits(text));
  }
  if (!text.empty() && text.front() != 'e' && text.front() != 'E') return std::nullopt;
  return base::Decimal::parse(plain.append(text));
}

}  // namespace lockstep::transfer
