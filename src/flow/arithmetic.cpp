#include "flow/arithmetic.h"

#include <algorithm>
#include <cmath>
#include <compare>
#include <variant>
#include <vector>

#include <fmt/core.h>

#include "base/decimal.h"
#include "base/text.h"
#include "flow/variables.h"
#include "json/write.h"

namespace lockstep::flow {
namespace {

// A number that was worked out, which need not be finite, or any value that was read.
using Term = std::variant<json::Value, double>;

struct Unreadable {};

json::Value value_of(const Term& term) {
  const auto* number = std::get_if<double>(&term);
  if (number == nullptr) return std::get<json::Value>(term);
  const std::optional<base::Decimal> decimal = base::Decimal::from_double(*number);
  if (!decimal) throw Unreadable();
  return json::Number{decimal->to_string()};
}

double number_of(const Term& term) {
  const auto* number = std::get_if<double>(&term);
  return number != nullptr ? *number : as_number(std::get<json::Value>(term));
}

// Null unless it is text.
const std::string* text_of(const Term& term) {
  const auto* value = std::get_if<json::Value>(&term);
  return value != nullptr && value->is_string() ? &value->string() : nullptr;
}

bool is_null(const Term& term) { return term == Term(json::Value()); }

bool is_truthy(const Term& term) {
  if (const std::string* text = text_of(term)) return !text->empty();
  const auto* value = std::get_if<json::Value>(&term);
  if (value != nullptr && (value->is_array() || value->is_object())) return true;
  const double number = number_of(term);
  return number != 0 && !std::isnan(number);
}

std::partial_ordering compare(const Term& a, const Term& b) {
  if (text_of(a) != nullptr && text_of(b) != nullptr) return *text_of(a) <=> *text_of(b);
  return number_of(a) <=> number_of(b);
}

bool is_equal(const Term& a, const Term& b) {
  return is_null(a) || is_null(b) ? is_null(a) && is_null(b) : std::is_eq(compare(a, b));
}

bool is_identical(const Term& a, const Term& b) {
  return is_equal(a, b) && (text_of(a) == nullptr) == (text_of(b) == nullptr) &&
         value_of(a).is_bool() == value_of(b).is_bool();
}

Term apply_function(std::string_view name, const std::vector<double>& numbers) {
  if (!base::has_word("round floor ceil abs min max", name)) {
    throw NodeFailure(
        fmt::format("A template has no function '{}'. It has round, floor, ceil, abs, min and max.", name),
        NodeFailure::Cause::guard);
  }
  if (numbers.empty()) throw Unreadable();
  if (std::ranges::any_of(numbers, [](double number) { return std::isnan(number); })) return std::nan("");
  if (name == "min") return std::ranges::min(numbers);
  if (name == "max") return std::ranges::max(numbers);
  if (numbers.size() > 1) {
    throw NodeFailure(fmt::format("The template function '{}' takes one number.", name), NodeFailure::Cause::guard);
  }
  if (name == "round") return std::floor(numbers[0] + 0.5);
  if (name == "abs") return std::abs(numbers[0]);
  return name == "floor" ? std::floor(numbers[0]) : std::ceil(numbers[0]);
}

// Reads and works out in one pass, with a function for each level of precedence. Nothing has side effects, so both
// sides of a choice are worked out.
class Calculator {
 public:
  Calculator(std::string_view source, PathLookup lookup) : rest_(source), lookup_(lookup) {}

  Term whole() {
    Term term = choice();
    if (!base::trim(rest_).empty()) throw Unreadable();
    return term;
  }

 private:
  static constexpr int kMostDepth = 32;

  bool take(std::string_view symbol) {
    rest_ = base::trim(rest_);
    if (!rest_.starts_with(symbol)) return false;
    rest_.remove_prefix(symbol.size());
    return true;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) throw Unreadable();
  }

  Term choice() {
    if (++depth_ > kMostDepth) throw Unreadable();
    Term term = either();
    if (take("?")) {
      Term if_true = choice();
      expect(":");
      Term if_false = choice();
      term = std::move(is_truthy(term) ? if_true : if_false);
    }
    --depth_;
    return term;
  }

  Term either() {
    Term term = both();
    while (take("||")) {
      if (Term other = both(); !is_truthy(term)) term = std::move(other);
    }
    return term;
  }

  Term both() {
    Term term = equality();
    while (take("&&")) {
      if (Term other = equality(); is_truthy(term)) term = std::move(other);
    }
    return term;
  }

  Term equality() {
    for (Term term = comparison();;) {
      const bool is_negated = take("!=");
      if (!is_negated && !take("==")) return term;
      const auto test = take("=") ? is_identical : is_equal;
      term = json::Value(test(term, comparison()) != is_negated);
    }
  }

  Term comparison() {
    for (Term term = sum();;) {
      const bool is_less = take("<");
      if (!is_less && !take(">")) return term;
      const bool allows_equal = take("=");
      const std::partial_ordering order = compare(term, sum());
      term = json::Value((is_less ? std::is_lt(order) : std::is_gt(order)) || (allows_equal && std::is_eq(order)));
    }
  }

  Term sum() {
    for (Term term = product();;) {
      const bool is_minus = take("-");
      if (!is_minus && !take("+")) return term;
      const Term other = product();
      if (!is_minus && (text_of(term) != nullptr || text_of(other) != nullptr)) {
        term = json::Value(as_text(value_of(term)) + as_text(value_of(other)));
        if (text_of(term)->size() > kMostValueBytes) throw Unreadable();
      } else {
        term = number_of(term) + (is_minus ? -number_of(other) : number_of(other));
      }
    }
  }

  Term product() {
    for (Term term = signed_term();;) {
      if (take("*")) {
        term = number_of(term) * number_of(signed_term());
      } else if (take("/")) {
        term = number_of(term) / number_of(signed_term());
      } else if (take("%")) {
        term = std::fmod(number_of(term), number_of(signed_term()));
      } else {
        return term;
      }
    }
  }

  Term signed_term() {
    std::string signs;
    for (rest_ = base::trim(rest_); !rest_.empty() && base::contains(std::string_view("!-+"), rest_.front());) {
      signs.insert(signs.begin(), rest_.front());
      rest_ = base::trim(rest_.substr(1));
      if (std::ssize(signs) > kMostDepth) throw Unreadable();
    }
    Term term = primary();
    for (const char sign : signs) {
      term = sign == '!' ? Term(json::Value(!is_truthy(term))) : Term(sign == '-' ? -number_of(term) : number_of(term));
    }
    return term;
  }

  Term primary() {
    if (take("(")) {
      Term term = choice();
      expect(")");
      return term;
    }
    if (take("'")) return quoted('\'');
    if (take("\"")) return quoted('"');

    const auto is_word = [](char c) { return base::is_alphanumeric(c) || c == '_' || c == '$' || c == '.'; };
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_word) - rest_.begin());
    const std::string_view word = rest_.substr(0, length);
    rest_.remove_prefix(length);
    if (word.empty()) throw Unreadable();
    if (const std::optional<base::Decimal> number = base::Decimal::parse(word))
      return json::Value(json::Number{number->to_string()});
    if (base::is_digit(word.front())) throw Unreadable();
    if (word == "true" || word == "false") return json::Value(word == "true");
    if (word == "null") return json::Value();
    return take("(") ? call(word) : Term(lookup_(word).value_or(nullptr));
  }

  Term quoted(char quote) {
    std::string text;
    for (; !rest_.empty() && rest_.front() != quote; rest_.remove_prefix(1)) {
      if (rest_.front() == '\\' && rest_.size() > 1) rest_.remove_prefix(1);
      text += rest_.front();
    }
    if (rest_.empty()) throw Unreadable();
    rest_.remove_prefix(1);
    return json::Value(std::move(text));
  }

  Term call(std::string_view name) {
    std::vector<double> numbers;
    if (take(")")) return apply_function(name, numbers);
    do {
      numbers.push_back(number_of(choice()));
    } while (take(","));
    expect(")");
    return apply_function(name, numbers);
  }

  std::string_view rest_;
  const PathLookup lookup_;
  int depth_ = 0;
};

}  // namespace

std::optional<json::Value> calculate(std::string_view source, PathLookup lookup) {
  try {
    return std::make_optional<json::Value>(value_of(Calculator(source, lookup).whole()));
  } catch (const Unreadable&) {
    return std::nullopt;
  }
}

std::string as_text(const json::Value& value) {
  return value.is_null() || value.is_string() ? value.string() : json::to_string(value);
}

double as_number(const json::Value& value) {
  if (value.is_null() || value.is_bool()) return value.is_true() ? 1 : 0;
  const std::string_view text = value.is_number() ? value.number_text() : base::trim(value.string());
  if (value.is_string() && text.empty()) return 0;
  const std::optional<base::Decimal> number = base::Decimal::parse(text);
  return (number ? number->to_double() : std::nullopt).value_or(std::nan(""));
}

}  // namespace lockstep::flow
