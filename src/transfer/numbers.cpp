#include "transfer/numbers.h"

#include <initializer_list>

#include <unicode/uchar.h>
#include <unicode/ucurr.h>

#include "base/text.h"
#include "intl/case.h"
#include "intl/utf8.h"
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

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }

// A code of ISO 4217, a currency sign with or without a country's letters, as in `R$`, or a usual abbreviation.
bool is_currency(std::string_view unit) {
  constexpr std::string_view kAbbreviations =
      "zł kč kr ft lei лв руб р грн дин din kn fr sfr rs rp rm tl s/ rmb 円 元 원";
  if (unit.ends_with('.')) unit.remove_suffix(1);
  if (unit.empty()) return false;
  if (unit == "R" || base::has_word(kAbbreviations, intl::fold(unit))) return true;
  if (unit.size() == 3 && std::ranges::all_of(unit, is_capital)) {
    const std::u16string code(unit.begin(), unit.end());
    UErrorCode status = U_ZERO_ERROR;
    return ucurr_isAvailable(code.c_str(), U_DATE_MIN, U_DATE_MAX, &status) != 0;
  }
  int signs = 0;
  int letters = 0;
  while (!unit.empty()) {
    const auto [code, bytes] = intl::take_character(unit);
    if (is_capital(bytes.front())) {
      ++letters;
    } else if (code >= 0 && u_charType(code) == U_CURRENCY_SYMBOL && bytes != "¢") {
      ++signs;
    } else if (bytes != " ") {
      return false;
    }
  }
  return signs == 1 && letters <= 3;
}

constexpr std::string_view kNoUnit = "0123456789+-(),";

bool take_leading_currency(std::string_view& text) {
  std::string_view unit = text.substr(0, text.find_first_of(kNoUnit));
  // The point in `$.50` is the number's, and the one in `Rs.50` is not.
  if (unit.size() > 1 && unit.ends_with('.') && !base::is_lower(unit[unit.size() - 2])) unit.remove_suffix(1);
  if (!is_currency(tabular::trim(unit))) return false;
  text.remove_prefix(unit.size());
  return true;
}

bool take_trailing_currency(std::string_view& text) {
  const std::size_t start = text.find_last_of(kNoUnit) + 1;
  if (!is_currency(tabular::trim(text.substr(start)))) return false;
  text = tabular::trim(text.substr(0, start));
  return true;
}

// Removes one sign and one unit from around the digits, and tells whether the sign was a minus.
bool take_affixes(std::string_view& text) {
  if (text.empty() || (base::is_digit(text.front()) && base::is_digit(text.back()))) return false;
  const Signs minuses = {"-"};
  const auto take_unit = [&] {
    return take_back(text, {"%"}) || take_front(text, {"%"}) || take_leading_currency(text) ||
           take_trailing_currency(text);
  };
  const bool had_unit = take_unit();
  take_back(text, {",-", ".-", ",--", ".--"});  // A whole amount, and no minus.
  const bool is_bracketed = text.starts_with('(') && text.ends_with(')');
  if (is_bracketed) text = tabular::trim(text.substr(1, text.size() - 2));
  const bool is_negative = is_bracketed || take_front(text, minuses) || take_back(text, minuses);
  if (!is_negative) take_front(text, {"+"});
  // A code may stand beside a sign, as in `$12 USD`.
  if (!is_percentage(text) || !had_unit) take_unit();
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
  for (const std::string_view mark : Signs{separator == '.' ? "," : ".", " ", "'", "’"}) {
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

std::optional<base::Decimal> read_number(std::string_view written, char separator) {
  const std::string visible = tabular::as_it_looks(written);
  std::string_view text = visible;
  std::string plain = take_affixes(text) ? "-" : "";
  if (!take_whole_part(text, separator, plain)) return std::nullopt;
  if (text.starts_with(separator)) {
    text.remove_prefix(1);
    plain.append(".").append(take_digits(text));
  }
  if (!text.empty() && text.front() != 'e' && text.front() != 'E') return std::nullopt;
  return base::Decimal::parse(plain.append(text));
}

bool is_percentage(std::string_view text) {
  return text.find('%') != std::string_view::npos || text.find("％") != std::string_view::npos;
}

}  // namespace lockstep::transfer
