#include "model/fields/conversion.h"

#include "base/text.h"
#include "base/time.h"
#include "json/write.h"
#include "model/fields/value_check.h"

namespace lockstep::model {
namespace {

// Such as a postal code or a telephone number.
bool is_code(std::string_view text) {
  if (text.starts_with('-')) text.remove_prefix(1);
  return text.starts_with('+') || (text.size() > 1 && text[0] == '0' && base::is_digit(text[1]));
}

bool has_microseconds(std::string_view text) {
  const std::size_t point = text.find('.');
  if (point == std::string_view::npos) return false;
  const std::string_view digits = text.substr(point + 1, text.find_first_not_of("0123456789", point + 1) - point - 1);
  return digits.find_first_not_of('0', 3) != std::string_view::npos;
}

bool is_whole_in(Storage storage, const json::Value& value, const std::string& converted) {
  const std::string_view text = base::trim(value.string());
  if (storage == Storage::date) return base::parse_instant(text) == base::parse_instant(converted);
  if (storage == Storage::datetime || storage == Storage::time) return !has_microseconds(text);
  if (storage != Storage::number) return true;
  const base::Decimal number = base::Decimal::parse(converted).value();
  return !is_code(text) && as_kept(number) == number;
}

// A scalar in the form that the storage takes it in.
json::Value as_input(json::Value value, Storage storage) {
  const bool takes_text = storage == Storage::text || storage == Storage::list || storage == Storage::secret;
  if (takes_text && (value.is_bool() || value.is_number())) return json::to_string(value);
  if (storage == Storage::number && value.is_bool()) return value.is_true() ? 1 : 0;
  if (storage == Storage::boolean && value.is_string()) return base::lower(value.string());
  return value;
}

}  // namespace

std::optional<Cell> convert_stored(std::string_view stored, Storage from, const FieldSchema& to) {
  if (from == Storage::secret) return std::nullopt;
  json::Value value = from_stored(from, stored);
  if (from == Storage::list && to.storage != Storage::json && value.array().size() <= 1) {
    value = value.array().empty() ? json::Value() : value.array().front();
  }
  if (value.is_null() || (from == Storage::text && base::trim(stored).empty())) return Cell();
  value = as_input(std::move(value), to.storage);
  const Cell converted = json::is_storable(value) ? to_stored(to.storage, value) : std::nullopt;
  const auto is_well_formed = to.type->format.holds;
  if (!converted || !is_whole_in(to.storage, value, *converted) ||
      (is_well_formed != nullptr && !is_well_formed(value))) {
    return std::nullopt;
  }
  return converted;
}

}  // namespace lockstep::model
