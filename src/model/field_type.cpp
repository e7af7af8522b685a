#include "model/field_type.h"

#include <algorithm>
#include <array>

#include "base/decimal.h"
#include "base/text.h"
#include "base/time.h"
#include "json/write.h"

namespace lockstep::model {
namespace {

bool has_space(std::string_view text) { return std::ranges::any_of(text, base::is_space); }

bool is_email(std::string_view text) {
  const auto parts = base::split(text, '@');
  if (parts.size() != 2 || parts[0].empty() || has_space(text)) return false;
  const std::size_t dot = parts[1].find('.', 1);
  return dot != std::string_view::npos && !parts[1].ends_with('.');
}

bool is_url(std::string_view text) {
  if (has_space(text)) return false;
  if (text.starts_with('/') || text.starts_with("data:") || text.starts_with("blob:")) return true;
  const std::size_t colon = text.find("://");
  if (colon == std::string_view::npos || colon + 3 == text.size()) return false;
  const std::string scheme = base::lower(text.substr(0, colon));
  return !scheme.empty() && base::is_lower(scheme[0]) && scheme != "javascript" && scheme != "vbscript" &&
         scheme.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+.-") == std::string::npos;
}

bool is_phone(std::string_view text) {
  return text.size() >= 5 && text.find_first_not_of("0123456789 +()-.") == std::string_view::npos;
}

constexpr auto kTypes = std::to_array<FieldType>({
    {"text", Storage::text, Family::plain, true},
    {"textarea", Storage::text, Family::plain, true},
    {"markdown", Storage::text, Family::plain, true},
    {"html", Storage::text, Family::plain, true},
    {"richtext", Storage::text, Family::plain, true},
    {"email", Storage::text, Family::plain, true, is_email, "invalid_email"},
    {"url", Storage::text, Family::plain, true, is_url, "invalid_url"},
    {"phone", Storage::text, Family::plain, false, is_phone, "invalid_phone"},
    {"code", Storage::text},
    {"signature", Storage::text},
    {"qrcode", Storage::text},
    {"color", Storage::text},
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
    {"summary", Storage::none, Family::unbuilt},
    {"password", Storage::none, Family::unbuilt},
    {"secret", Storage::none, Family::unbuilt},
    {"file", Storage::none, Family::unbuilt},
    {"image", Storage::none, Family::unbuilt},
    {"avatar", Storage::none, Family::unbuilt},
    {"video", Storage::none, Family::unbuilt},
    {"audio", Storage::none, Family::unbuilt},
    {"composite", Storage::none, Family::unbuilt},
    {"record", Storage::none, Family::unbuilt},
    {"repeater", Storage::none, Family::unbuilt},
    {"location", Storage::none, Family::unbuilt},
    {"address", Storage::none, Family::unbuilt},
    {"vector", Storage::none, Family::unbuilt},
});

// A string or a number as text. Empty for any other value.
std::string_view scalar_text(const json::Value& value) {
  return value.is_number() ? value.number_text() : value.string();
}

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

}  // namespace lockstep::model
