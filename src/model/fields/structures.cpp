#include "model/fields/structures.h"

#include <algorithm>
#include <cmath>

#include "base/decimal.h"
#include "base/text.h"

namespace lockstep::model {
namespace {

std::optional<double> finite(const json::Value& value) {
  const auto number = base::Decimal::parse(value.number_text());
  return number ? number->to_double() : std::nullopt;
}

bool is_finite(const json::Value& value) { return finite(value).has_value(); }

bool is_within(const json::Value& value, double bound) { return std::abs(finite(value).value_or(INFINITY)) <= bound; }

template <typename Predicate>
bool has_only(const json::Value& value, std::string_view keys, Predicate is_member) {
  return value.is_object() && std::ranges::all_of(value.object(), [&](const json::Member& member) {
           return base::has_word(keys, member.key) && is_member(member.value);
         });
}

}  // namespace

bool is_object(const json::Value& value) { return value.is_object(); }

bool is_list_of_objects(const json::Value& value) {
  return value.is_array() && std::ranges::all_of(value.array(), is_object);
}

bool is_location(const json::Value& value) {
  return has_only(value, "lat lng altitude accuracy", is_finite) && is_within(value["lat"], 90) &&
         is_within(value["lng"], 180);
}

bool is_address(const json::Value& value) {
  return has_only(value, "street city state postalCode country countryCode formatted",
                  [](const json::Value& part) { return part.is_string(); });
}

bool is_vector(const json::Value& value) { return value.is_array() && std::ranges::all_of(value.array(), is_finite); }

bool is_file_id(const json::Value& value) {
  if (value.is_array()) return std::ranges::all_of(value.array(), is_file_id);
  const std::string& id = value.string();
  return !id.empty() && id.size() <= 64 &&
         std::ranges::all_of(id, [](char c) { return base::is_alphanumeric(c) || c == '_' || c == '-'; });
}

}  // namespace lockstep::model
