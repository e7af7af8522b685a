#include "model/fields/field_type.h"

#include <algorithm>
#include <array>

#include "base/decimal.h"
#include "base/text.h"
#include "base/time.h"
#include "json/parse.h"
#include "json/write.h"
#include "model/fields/secret_key.h"
#include "model/fields/structures.h"

namespace lockstep::model {
namespace {

// A string or a number as text. Empty for any other value.
std::string_view scalar_text(const json::Value& value) {
  return value.is_number() ? value.number_text() : value.string();
}

bool has_space(std::string_view text) { return std::ranges::any_of(text, base::is_space); }

bool is_email(const json::Value& value) {
  const std::string_view text = scalar_text(value);
  const auto parts = base::split(text, '@');
  if (parts.size() != 2 || parts[0].empty() || has_space(text)) return false;
  const std::size_t dot = parts[1].find('.', 1);
  return dot != std::string_view::npos && !parts[1].ends_with('.');
}

bool is_url(const json::Value& value) {
  const std::string_view text = scalar_text(value);
  if (has_space(text)) return false;
  if (text.starts_with('/') || text.starts_with("data:") || text.starts_with("blob:")) return true;
  const std::size_t colon = text.find("://");
  if (colon == std::string_view::npos || colon + 3 == text.size()) return false;
  const std::string scheme = base::lower(text.substr(0, colon));
  return !scheme.empty() && base::is_lower(scheme[0]) && scheme != "javascript" && scheme != "vbscript" &&
         scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+.-") == std::string::npos;
}

bool is_phone(const json::Value& value) {
  const std::string_view text = scalar_text(value);
  return text.size() >= 5 && text.find_first_not_of("0123456789 +()-.") == std::string_view::npos;
}

constexpr FieldType structure(std::string_view name, bool (*holds)(const json::Value&), std::string_view wanted) {
  return {.name = name, .storage = Storage::json, .format = {holds, "invalid_type", wanted}};
}

constexpr FieldType file(std::string_view name) {
  return {
      name, Storage::text, Family::file, false, {is_file_id, "invalid_type", "a file's id: 1 to 64 of A-Za-z0-9_-"}};
}

constexpr auto kTypes = std::to_array<FieldType>({
    {"text", Storage::text, Family::plain, true},
    {"textarea", Storage::text, Family::plain, true},
    {"markdown", Storage::text, Family::plain, true},
    {"html", Storage::text, Family::plain, true},
    {"richtext", Storage::text, Family::plain, true},
    {"email", Storage::text, Family::plain, true, {is_email, "invalid_email", "an email address"}, true},
    {"url", Storage::text, Family::plain, true, {is_url, "invalid_url", "a URL"}, true},
    {"phone", Storage::text, Family::plain, false, {is_phone, "invalid_phone", "a phone number"}, true},
    {"code", Storage::text},
    {"signature", Storage::text},
    {"qrcode", Storage::text},
    {.name = "color", .storage = Storage::text, .is_short = true},
    {.name = "password", .storage = Storage::secret, .is_short = true},
    {"secret", Storage::secret},
    {"number", Storage::number},
    {"currency", Storage::number},
    {"percent", Storage::number},
    {"rating", Storage::number},
    {"slider", Storage::number},
    {"progress", Storage::number},
    {"boolean", Storage::boolean},
    {"toggle", Storage::boolean},
    {"date", Storage::date},
    {"datetime", Storage::datetime},
    {"time", Storage::time},
    {"json", Storage::json},
    {"select", Storage::text, Family::choice},
    {"radio", Storage::text, Family::choice},
    {"multiselect", Storage::list, Family::choice},
    {"checkboxes", Storage::list, Family::choice},
    {"tags", Storage::list, Family::choice},
    {"lookup", Storage::text, Family::reference},
    {"master_detail", Storage::text, Family::reference},
    {"tree", Storage::text, Family::reference},
    {"user", Storage::text, Family::reference},
    {"autonumber", Storage::text, Family::autonumber},
    {"formula", Storage::none, Family::formula},
    {"summary", Storage::number, Family::summary},
    file("file"),
    file("image"),
    file("avatar"),
    file("video"),
    file("audio"),
    structure("composite", is_object, "an object"),
    structure("record", is_object, "an object"),
    structure("repeater", is_list_of_objects, "a list of objects"),
    structure("location", is_location, "{lat, lng, altitude?, accuracy?}, with lat within ±90 and lng within ±180"),
    structure("address", is_address,
              "an object of the strings street, city, state, postalCode, country, countryCode and formatted"),
    structure("vector", is_vector, "a list of finite numbers"),
});

Cell stored_number(const json::Value& value) {
  const auto number = base::Decimal::parse(base::trim(scalar_text(value)));
  return number && number->to_double() ? Cell(number->to_string()) : std::nullopt;
}

Cell stored_boolean(const json::Value& value) {
  const std::string_view text = scalar_text(value);
  if (value.is_true() || text == "1" || text == "true") return "1";
  if (value.is_false() || text == "0" || text == "false") return "0";
  return std::nullopt;
}

Cell stored_list(const json::Value& value) {
  if (value.is_string()) return json::to_string(json::Array{value});
  const bool all_text = value.is_array() && std::ranges::all_of(value.array(), &json::Value::is_string);
  return all_text ? Cell(json::to_string(value)) : std::nullopt;
}

template <typename Parsed, typename Format>
Cell reformat(const std::optional<Parsed>& parsed, Format format) {
  return parsed ? Cell(format(*parsed)) : std::nullopt;
}

}  // namespace

const FieldType* find_field_type(std::string_view name) {
  const auto* type = std::ranges::find(kTypes, name, &FieldType::name);
  return type == kTypes.end() ? nullptr : type;
}

Cell to_stored(Storage storage, const json::Value& value) {
  switch (storage) {
    case Storage::text:
    case Storage::secret:
      return value.is_string() || value.is_number() ? Cell(scalar_text(value)) : std::nullopt;
    case Storage::number:
      return stored_number(value);
    case Storage::boolean:
      return stored_boolean(value);
    case Storage::date:
      return reformat(base::parse_date(value.string()), base::format_date);
    case Storage::datetime:
      return reformat(base::parse_instant(value.string()), base::format_instant);
    case Storage::time:
      return reformat(base::parse_time(value.string()), base::format_time);
    case Storage::json:
      return json::to_string(value);
    case Storage::list:
      return stored_list(value);
    case Storage::none:
      break;
  }
  return std::nullopt;
}

void write_stored(std::string& out, Storage storage, std::string_view stored) {
  if (storage == Storage::json || storage == Storage::list) {
    out += stored;  // Both stores refuse malformed JSON in these columns.
  } else if (storage == Storage::secret) {
    json::write_string(out, kMask);
  } else if (storage == Storage::boolean && (stored == "1" || stored == "0")) {
    out += stored == "1" ? "true" : "false";
  } else if (const auto number = storage == Storage::number ? base::Decimal::parse(stored) : std::nullopt) {
    out += number->to_string();
  } else if (storage == Storage::datetime && (stored.size() != 24 || stored.back() != 'Z')) {
    json::write_string(out, to_stored(storage, stored).value_or(std::string(stored)));
  } else {
    json::write_string(out, stored);
  }
}

json::Value from_stored(Storage storage, std::string_view stored) {
  if (storage == Storage::text) return stored;
  std::string text;
  write_stored(text, storage, stored);
  return json::parse(text);
}

}  // namespace lockstep::model
