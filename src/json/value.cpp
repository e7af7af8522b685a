#include "json/value.h"

#include <algorithm>

#include "base/decimal.h"
#include "base/text.h"

namespace lockstep::json {
namespace {

template <typename T>
const T& or_empty(const T* value) {
  static const T kEmpty{};
  return value != nullptr ? *value : kEmpty;
}

}  // namespace

Object::Object() = default;
Object::Object(std::initializer_list<Member> members) : members_(members) {}
Object::Object(std::vector<Member> members) : members_(std::move(members)) {}
Object::Object(const Object& other) = default;
Object::Object(Object&& other) noexcept = default;
Object& Object::operator=(const Object& other) = default;
Object& Object::operator=(Object&& other) noexcept = default;
Object::~Object() = default;

const Value* Object::find(std::string_view key) const {
  const auto member = std::ranges::find(members_, key, &Member::key);
  return member == members_.end() ? nullptr : &member->value;
}

Value* Object::find(std::string_view key) { return const_cast<Value*>(std::as_const(*this).find(key)); }

const Value& Object::operator[](std::string_view key) const { return or_empty(find(key)); }

void Object::set(std::string_view key, Value value) {
  if (Value* existing = find(key)) {
    *existing = std::move(value);
  } else {
    members_.push_back({std::string(key), std::move(value)});
  }
}

void Object::erase(std::string_view key) {
  std::erase_if(members_, [&](const Member& member) { return member.key == key; });
}

bool Object::empty() const { return members_.empty(); }
std::size_t Object::size() const { return members_.size(); }
const Member* Object::begin() const { return members_.data(); }
const Member* Object::end() const { return members_.data() + members_.size(); }
bool Object::operator==(const Object& other) const { return members_ == other.members_; }

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

std::optional<std::int64_t> Value::integer() const {
  const auto number = base::Decimal::parse(number_text());
  return number ? number->to_integer() : std::nullopt;
}

const std::string& Value::number_text() const { return or_empty(std::get_if<Number>(&data_)).text; }
const std::string& Value::string() const { return or_empty(std::get_if<std::string>(&data_)); }
const Array& Value::array() const { return or_empty(std::get_if<Array>(&data_)); }
const Object& Value::object() const { return or_empty(std::get_if<Object>(&data_)); }
bool Value::operator==(const Value& other) const { return data_ == other.data_; }

std::vector<std::string> strings_in(const Value& array) {
  std::vector<std::string> strings;
  for (const Value& element : array.array()) {
    if (element.is_string()) strings.push_back(element.string());
  }
  return strings;
}

bool is_storable(const Value& value) {
  const auto member_is_storable = [](const Member& m) { return base::is_storable(m.key) && is_storable(m.value); };
  return base::is_storable(value.string()) && std::ranges::all_of(value.array(), is_storable) &&
         std::ranges::all_of(value.object(), member_is_storable);
}

}  // namespace lockstep::json
