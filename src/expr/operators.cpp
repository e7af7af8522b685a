#include "expr/operators.h"

#include <algorithm>
#include <cmath>

#include "base/decimal_arithmetic.h"

namespace lockstep::expr {
namespace {

template <typename Integer>
CelValue integer_arithmetic(Kind op, Integer a, Integer b) {
  Integer result = 0;
  if (op == Kind::add) return __builtin_add_overflow(a, b, &result) ? out_of_range() : result;
  if (op == Kind::subtract) return __builtin_sub_overflow(a, b, &result) ? out_of_range() : result;
  if (op == Kind::multiply) return __builtin_mul_overflow(a, b, &result) ? out_of_range() : result;
  if (b == 0) return fault("divides by zero");
  if constexpr (std::is_signed_v<Integer>) {
    // The processor traps on the lowest integer divided by -1.
    if (b == -1) return op == Kind::divide ? integer_arithmetic(Kind::multiply, a, b) : Integer{0};
  }
  return op == Kind::divide ? a / b : a % b;
}

double double_arithmetic(Kind op, double a, double b) {
  if (op == Kind::add) return a + b;
  if (op == Kind::subtract) return a - b;
  if (op == Kind::multiply) return a * b;
  return op == Kind::divide ? a / b : std::fmod(a, b);
}

std::optional<base::Decimal> decimal_arithmetic(Kind op, const base::Decimal& a, const base::Decimal& b) {
  if (op == Kind::add) return a + b;
  if (op == Kind::subtract) return a - b;
  if (op == Kind::multiply) return a * b;
  return op == Kind::divide ? base::quotient(a, b) : base::remainder(a, b);
}

// Doubles give the answer where they are exact, and where there is no finite one.
CelValue real_arithmetic(Kind op, const CelValue& a, const CelValue& b, Budget& budget) {
  const auto x = static_cast<double>(number_in(a).value());
  const auto y = static_cast<double>(number_in(b).value());
  const double binary = double_arithmetic(op, x, y);
  const auto is_whole = [](double number) { return std::abs(number) < 0x1p53 && number == std::trunc(number); };
  const bool are_plain = !a.is<LongDecimal>() && !b.is<LongDecimal>();
  if (are_plain && op != Kind::divide && is_whole(x) && is_whole(y) && is_whole(binary)) return binary;

  budget.spend(kStepsForDecimals);
  const std::optional<base::Decimal> left = decimal_in(a);
  const std::optional<base::Decimal> right = decimal_in(b);
  const std::optional<base::Decimal> result = left && right ? decimal_arithmetic(op, *left, *right) : std::nullopt;
  return result ? make_number(*result, budget).value_or(binary) : binary;
}

CelValue concatenate(List a, List b, Budget& budget) {
  const std::span<CelValue> items = budget.allocate<CelValue>(a.size + b.size);
  std::copy(b.begin(), b.end(), std::copy(a.begin(), a.end(), items.begin()));
  return List{items.data(), items.size()};
}

CelValue add(const CelValue& a, const CelValue& b, Budget& budget) {
  if (a.is<Text>() && b.is<Text>()) return budget.keep(*a.as<Text>(), *b.as<Text>());
  if (a.is<Bytes>() && b.is<Bytes>()) return Bytes{budget.keep(a.as<Bytes>()->bytes, b.as<Bytes>()->bytes)};
  if (a.is<List>() && b.is<List>()) return concatenate(*a.as<List>(), *b.as<List>(), budget);
  if (a.is<Duration>() && b.is<Duration>()) return make_duration(*a.as<Duration>() + *b.as<Duration>());
  if (const auto instant = instant_in(a); instant && b.is<Duration>())
    return make_instant(*instant + *b.as<Duration>());
  if (const auto instant = instant_in(b); instant && a.is<Duration>())
    return make_instant(*instant + *a.as<Duration>());
  return mismatch(a, b);
}

CelValue subtract(const CelValue& a, const CelValue& b, Budget& budget) {
  if (b.is<Duration>()) return add(a, -*b.as<Duration>(), budget);
  if (const auto x = instant_in(a), y = instant_in(b); x && y) return make_duration(*x - *y);
  return mismatch(a, b);
}

CelValue arithmetic(Kind op, const CelValue& a, const CelValue& b, Budget& budget) {
  if (a.is<std::int64_t>() && b.is<std::int64_t>()) {
    return integer_arithmetic(op, *a.as<std::int64_t>(), *b.as<std::int64_t>());
  }
  if (a.is<std::uint64_t>() && b.is<std::uint64_t>()) {
    return integer_arithmetic(op, *a.as<std::uint64_t>(), *b.as<std::uint64_t>());
  }
  const auto is_real = [](const CelValue& value) { return value.is<double>() || value.is<LongDecimal>(); };
  if ((is_real(a) || is_real(b)) && number_in(a) && number_in(b)) return real_arithmetic(op, a, b, budget);
  if (op == Kind::add) return add(a, b, budget);
  return op == Kind::subtract ? subtract(a, b, budget) : mismatch(a, b);
}

CelValue compare(Kind op, const CelValue& a, const CelValue& b, Budget& budget) {
  const auto found = order(a, b, budget);
  if (!found) return mismatch(a, b);
  if (op == Kind::less) return std::is_lt(*found);
  if (op == Kind::less_or_equal) return std::is_lteq(*found);
  return op == Kind::greater ? std::is_gt(*found) : std::is_gteq(*found);
}

CelValue index(const CelValue& collection, const CelValue& key, Budget& budget) {
  if (const auto* map = collection.as<Map>()) {
    const CelValue* found = find(map->keys, key, budget);
    return found ? map->value_of(*found) : fault("finds no such key");
  }
  const auto* list = collection.as<List>();
  const auto place = integer_in(key);
  if (!list || !place) return mismatch(collection, key);
  return *place >= 0 && std::cmp_less(*place, list->size) ? list->items[*place] : fault("finds no such item");
}

}  // namespace

CelValue apply_unary(Kind op, const CelValue& operand, Budget& budget) {
  if (op == Kind::logical_not) return operand.is<bool>() ? !*operand.as<bool>() : mismatch(operand);
  if (const auto* number = operand.as<std::int64_t>())
    return integer_arithmetic<std::int64_t>(Kind::subtract, 0, *number);
  if (const auto* number = operand.as<double>()) return -*number;
  if (operand.is<LongDecimal>()) return make_number(-decimal_in(operand).value(), budget).value();
  if (const auto* duration = operand.as<Duration>()) return -*duration;
  return mismatch(operand);
}

CelValue apply_binary(Kind op, const CelValue& a, const CelValue& b, Budget& budget) {
  switch (op) {
    case Kind::equal:
      return equal(a, b, budget);
    case Kind::not_equal:
      return !equal(a, b, budget);
    case Kind::less:
    case Kind::less_or_equal:
    case Kind::greater:
    case Kind::greater_or_equal:
      return compare(op, a, b, budget);
    case Kind::in:
      if (const auto* list = b.as<List>()) return find(*list, a, budget) != nullptr;
      if (const auto* map = b.as<Map>()) return find(map->keys, a, budget) != nullptr;
      return mismatch(b);
    case Kind::index:
      return index(a, b, budget);
    default:
      return arithmetic(op, a, b, budget);
  }
}

}  // namespace lockstep::expr
