#include "json/canonical.h"

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "base/crypto.h"
#include "base/decimal.h"
#include "base/text.h"
#include "json/write.h"

namespace lockstep::json {
namespace {

constexpr std::int64_t kNotAnIndex = 0xFFFF'FFFF;

std::int64_t array_index(const std::string& key) {
  const auto index = base::parse_integer(key);
  return index && *index >= 0 && *index < kNotAnIndex && std::to_string(*index) == key ? *index : kNotAnIndex;
}

// UTF-8 bytes sort as UTF-16 units do, except that U+E000 to U+FFFF come after the supplementary planes.
std::string utf16_order(std::string key) {
  for (char& c : key) {
    if (c == '\xEE') c = '\xFE';
    if (c == '\xEF') c = '\xFF';
  }
  return key;
}

// For a number whose exponent is too long for a Decimal.
bool rounds_to_zero(std::string_view text) {
  const std::size_t exponent = text.find_first_of("eE");
  return text.find('-', exponent) != std::string_view::npos ||
         base::Decimal::parse(text.substr(0, exponent)) == base::Decimal();
}

Value as_double(const std::string& text) {
  const auto exact = base::Decimal::parse(text);
  if (!exact) return rounds_to_zero(text) ? Value(0) : Value();
  if (const auto nearest = exact->to_double()) return Number{base::Decimal::from_double(*nearest)->to_string()};
  return exact->decimals() > 0 && exact > base::Decimal::parse("-1") && exact < base::Decimal::parse("1") ? Value(0)
                                                                                                          : Value();
}

Value normalized(const Value& value) {
  if (value.is_number()) return as_double(value.number_text());
  if (value.is_array()) {
    Array elements;
    for (const Value& element : value.array()) elements.push_back(normalized(element));
    return elements;
  }
  if (!value.is_object()) return value;

  std::vector<std::tuple<std::int64_t, std::string, const Member*>> order;
  for (const Member& member : value.object())
    order.emplace_back(array_index(member.key), utf16_order(member.key), &member);
  std::sort(order.begin(), order.end());
  std::vector<Member> members;
  members.reserve(order.size());
  for (const auto& [index, key, member] : order) members.push_back({member->key, normalized(member->value)});
  return Object(std::move(members));
}

}  // namespace

std::string canonical(const Value& value) { return to_string(normalized(value)); }

bool equivalent(const Value& a, const Value& b) { return canonical(a) == canonical(b); }

std::string version_hash(const Value& value) { return "sha256:" + base::hex(base::sha256(canonical(value))); }

}  // namespace lockstep::json
