#include "expr/convert.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/decimal.h"
#include "base/text.h"

namespace lockstep::expr {
namespace {

constexpr double kLargestExact = 0x1p53;

// As ECMAScript prints it.
std::string format_double(double number) {
  if (std::abs(number) <= kLargestExact && number == std::trunc(number)) {
    return std::to_string(static_cast<std::int64_t>(number));
  }
  if (const auto decimal = base::Decimal::from_double(number)) return decimal->to_string();
  return std::isnan(number) ? "NaN" : number > 0 ? "Infinity" : "-Infinity";
}

CelValue number_from_json(const std::string& text, Budget& budget) {
  constexpr std::size_t kAlwaysHeld = 15;  // By a double.
  const double nearest = parse_double(text).value_or(std::nan(""));
  const std::optional<base::Decimal> number = text.size() > kAlwaysHeld ? base::Decimal::parse(text) : std::nullopt;
  return number ? make_number(*number, budget).value_or(nearest) : nearest;
}

json::Value number_to_json(const CelValue& value) {
  if (value.is<LongDecimal>()) return json::Number{shown_digits(value).value().to_string()};
  if (const auto* number = value.as<double>()) {
    return std::isfinite(*number) ? json::Value(json::Number{format_double(*number)}) : json::Value();
  }
  std::string digits =
      value.is<std::int64_t>() ? std::to_string(*value.as<std::int64_t>()) : std::to_string(*value.as<std::uint64_t>());
  if (std::abs(*number_in(value)) > kLargestExact) return digits;
  return json::Number{std::move(digits)};
}

std::optional<json::Value> map_to_json(Map map, Budget& budget) {
  std::vector<json::Member> members;
  for (const CelValue& key : map.keys) {
    const Text name = to_text(key, budget).value();
    budget.hold(sizeof(std::string) + name.size());
    auto value = to_json(map.value_of(key), budget);
    if (!value) return std::nullopt;
    members.push_back({std::string(name), std::move(*value)});
  }
  if (std::all_of(map.keys.begin(), map.keys.end(), [](const CelValue& key) { return key.is<Text>(); })) {
    return json::Object(std::move(members));
  }
  // The keys 1 and '1' are one key in JSON.
  json::Object object;
  for (json::Member& member : members) object.set(member.key, std::move(member.value));
  return object;
}

}  // namespace

CelValue from_literal(const Literal& literal) {
  return std::visit(
      []<typename T>(const T& value) -> CelValue {
        if constexpr (std::is_same_v<T, BytesLiteral>) {
          return Bytes{value.bytes};
        } else {
          return value;
        }
      },
      literal);
}

CelValue from_json(const json::Value& value, Budget& budget) {
  if (value.is_string()) return Text(value.string());
  if (value.is_number()) return number_from_json(value.number_text(), budget);
  if (value.is_bool()) return value.is_true();
  if (value.is_array()) {
    const std::span<CelValue> items = budget.allocate<CelValue>(value.array().size());
    std::ranges::transform(value.array(), items.begin(), [&](const auto& item) { return from_json(item, budget); });
    return List{items.data(), items.size()};
  }
  if (!value.is_object()) return nullptr;

  const std::size_t size = value.object().size();
  const std::span<CelValue> items = budget.allocate<CelValue>(2 * size);
  std::size_t index = 0;
  for (const json::Member& member : value.object()) {
    items[index] = Text(member.key);
    items[size + index++] = from_json(member.value, budget);
  }
  return Map{{items.data(), size}};
}

std::optional<json::Value> to_json(const CelValue& value, Budget& budget) {
  // Items may be shared, so a small value can stand for a huge document.
  budget.hold(sizeof(json::Value));
  if (value.is_null()) return std::make_optional<json::Value>();
  if (const auto* truth = value.as<bool>()) return json::Value(*truth);
  if (number_in(value)) return number_to_json(value);
  if (const auto* map = value.as<Map>()) return map_to_json(*map, budget);
  if (const auto* list = value.as<List>()) {
    json::Array items;
    for (const CelValue& item : *list) {
      auto converted = to_json(item, budget);
      if (!converted) return std::nullopt;
      items.push_back(std::move(*converted));
    }
    return items;
  }
  if (value.is<Bytes>()) return std::nullopt;
  const Text text = to_text(value, budget).value();
  budget.hold(text.size());
  return json::Value(text);
}

std::optional<Text> to_text(const CelValue& value, Budget& budget) {
  if (const auto* text = value.as<Text>()) return *text;
  if (const auto* truth = value.as<bool>()) return *truth ? "true" : "false";
  if (const auto* number = value.as<std::int64_t>()) return budget.keep(std::to_string(*number));
  if (const auto* number = value.as<std::uint64_t>()) return budget.keep(std::to_string(*number));
  if (const auto* number = value.as<double>()) return budget.keep(format_double(*number));
  if (value.is<LongDecimal>()) return budget.keep(shown_digits(value).value().to_string());
  if (const auto* instant = value.as<base::Instant>()) return budget.keep(base::format_instant(*instant));
  if (const auto* duration = value.as<Duration>()) {
    return budget.keep(format_double(std::chrono::duration<double>(*duration).count()), "s");
  }
  if (const auto* bytes = value.as<Bytes>()) {
    budget.scan(bytes->bytes);
    if (base::is_storable(bytes->bytes)) return bytes->bytes;
  }
  return std::nullopt;
}

std::optional<double> parse_double(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

}  // namespace lockstep::expr
