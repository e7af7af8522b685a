// The input is a JSON document.

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "fuzz/fuzz.h"
#include "json/canonical.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::fuzz {
namespace {

json::Value with_keys_reversed(const json::Value& value) {
  if (value.is_array()) {
    json::Array elements;
    for (const json::Value& element : value.array()) elements.push_back(with_keys_reversed(element));
    return elements;
  }
  if (!value.is_object()) return value;
  std::vector<json::Member> members;
  for (const json::Member& member : value.object()) members.push_back({member.key, with_keys_reversed(member.value)});
  std::reverse(members.begin(), members.end());
  return json::Object(std::move(members));
}

// The C library is the judge of numbers.
bool means_the_same(const json::Value& value, const json::Value& canonical) {
  if (value.is_number()) {
    const double number = std::strtod(value.number_text().c_str(), nullptr);
    if (std::isinf(number)) return canonical.is_null();
    return canonical.is_number() && std::strtod(canonical.number_text().c_str(), nullptr) == number;
  }
  if (value.is_array()) {
    return canonical.is_array() && std::ranges::equal(value.array(), canonical.array(), means_the_same);
  }
  if (!value.is_object()) return value == canonical;
  return canonical.is_object() && value.object().size() == canonical.object().size() &&
         std::ranges::all_of(value.object(), [&](const json::Member& member) {
           const json::Value* other = canonical.object().find(member.key);
           return other != nullptr && means_the_same(member.value, *other);
         });
}

void run(std::string_view text) {
  const json::Value quoted = json::parse(json::to_string(text));
  require(!base::is_storable(text) || quoted.string() == text, "a string reads back");

  const auto value = unless_refused([&] { return json::parse(text); }, errors::kInvalidJson);
  if (!value) return;
  require(json::parse(json::to_string(*value)) == *value, "a document reads back");

  const std::string canonical = json::canonical(*value);
  const json::Value reread = json::parse(canonical);
  require(means_the_same(*value, reread), "the canonical form keeps the meaning");
  require(json::canonical(reread) == canonical, "the canonical form is stable");
  require(json::canonical(with_keys_reversed(*value)) == canonical, "the canonical form ignores the order of keys");
}

}  // namespace
}  // namespace lockstep::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lockstep::fuzz::run(lockstep::fuzz::text_of(data, size));
  return 0;
}
