#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace lockstep::json {

class Value;
struct Member;

using Array = std::vector<Value>;

// A number as it was written, so that no digit is lost in transit.
struct Number {
  std::string text;

  bool operator==(const Number&) const = default;
};

// Members with distinct keys, in the order in which they came. Finding one is a linear search.
class Object {
 public:
  Object();
  Object(std::initializer_list<Member> members);
  explicit Object(std::vector<Member> members);  // The keys must be distinct.
  Object(const Object& other);
  Object(Object&& other) noexcept;
  Object& operator=(const Object& other);
  Object& operator=(Object&& other) noexcept;
  ~Object();

  const Value* find(std::string_view key) const;
  Value* find(std::string_view key);

  // Null if the key is absent.
  const Value& operator[](std::string_view key) const;

  // Replaces the value in its place, or appends it.
  void set(std::string_view key, Value value);
  void erase(std::string_view key);

  bool empty() const;
  std::size_t size() const;
  const Member* begin() const;
  const Member* end() const;

  // Compares in order. equivalent(), in canonical.h, ignores the order of keys.
  bool operator==(const Object& other) const;

 private:
  std::vector<Member> members_;
};

// A JSON value. Asking it for a type that it does not have gives that type's empty value, which suits walking
// documents whose keys are optional.
class Value {
 public:
  Value() = default;
  Value(std::nullptr_t) {}
  Value(std::same_as<bool> auto value) : data_(value) {}
  template <std::integral Integer>
  requires(!std::same_as<Integer, bool>) Value(Integer value) : data_(Number{std::to_string(value)}) {}
  Value(Number number) : data_(std::move(number)) {}
  Value(const char* text) : data_(std::string(text)) {}
  Value(std::string_view text) : data_(std::string(text)) {}
  Value(std::string text) : data_(std::move(text)) {}
  Value(Array array) : data_(std::move(array)) {}
  Value(Object object) : data_(std::move(object)) {}
  template <typename T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}

  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  bool is_null() const { return std::holds_alternative<std::nullptr_t>(data_); }
  bool is_bool() const { return std::holds_alternative<bool>(data_); }
  bool is_number() const { return std::holds_alternative<Number>(data_); }
  bool is_string() const { return std::holds_alternative<std::string>(data_); }
  bool is_array() const { return std::holds_alternative<Array>(data_); }
  bool is_object() const { return std::holds_alternative<Object>(data_); }

  bool is_true() const { return is_bool() && std::get<bool>(data_); }
  bool is_false() const { return is_bool() && !std::get<bool>(data_); }

  // The value of a number that is whole and within range.
  std::optional<std::int64_t> integer() const;
  const std::string& number_text() const;
  const std::string& string() const;
  const Array& array() const;
  const Object& object() const;

  // For editing in place. The value must have that type.
  Array& edit_array() { return std::get<Array>(data_); }
  Object& edit_object() { return std::get<Object>(data_); }

  const Value& operator[](std::string_view key) const { return object()[key]; }

  bool operator==(const Value& other) const;

 private:
  std::variant<std::nullptr_t, bool, Number, std::string, Array, Object> data_;
};

struct Member {
  std::string key;
  Value value;

  bool operator==(const Member&) const = default;
};

template <typename Range>
Array array_of(const Range& range) {
  return Array(std::begin(range), std::end(range));
}

// The strings in an array; other elements are skipped.
std::vector<std::string> strings_in(const Value& array);

// For replies only: JSON text that the writer copies as it is. It must be valid.
inline Value verbatim(std::string_view text) { return Number{std::string(text)}; }

// Null for empty text.
inline Value text_or_null(std::string_view text) { return text.empty() ? Value() : Value(text); }

// Whether every key and string, at any depth, is text that both stores can hold.
bool is_storable(const Value& value);

}  // namespace lockstep::json
