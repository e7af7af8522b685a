#include "copy/values.h"

#include <algorithm>
#include <cstring>

#include "base/crypto.h"
#include "base/decimal.h"
#include "base/text.h"
#include "base/time.h"
#include "copy/link.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::copy {
namespace {

using model::Storage;
using sql::Dialect;
using Carried = std::optional<std::string>;

Carried carry_number(std::string_view value) {
  const auto number = base::Decimal::parse(value);
  if (!number) return std::nullopt;
  if (number->to_integer()) return number->to_string();
  const auto nearest = number->to_double();
  return nearest && base::Decimal::from_double(*nearest) == number ? Carried(number->to_string()) : std::nullopt;
}

Carried carry_boolean(std::string_view value, Dialect from) {
  if (value == (from == Dialect::postgres ? "true" : "1")) return "1";
  if (value == (from == Dialect::postgres ? "false" : "0")) return "0";
  return std::nullopt;
}

Carried format_moment(std::string_view value, Storage storage) {
  if (storage == Storage::time) {
    const auto time = base::parse_time(value);
    return time ? Carried(base::format_time(*time)) : std::nullopt;
  }
  const auto instant = base::parse_instant(value);
  if (!instant) return std::nullopt;
  return storage == Storage::date ? base::format_date(base::day_of(*instant)) : base::format_instant(*instant);
}

// SQLite serves and compares the text itself, so any other spelling would be another value after the move.
Carried carry_moment(std::string_view value, Storage storage, Dialect from) {
  Carried moment = format_moment(value, storage);
  if (from == Dialect::sqlite) return moment == value ? moment : std::nullopt;
  // PostgreSQL prints no trailing zeros, so a fourth decimal is a part of a millisecond.
  const std::string_view time = value.substr(0, value.find('+'));
  const std::size_t point = time.find('.');
  const bool is_finer = point != std::string_view::npos && time.size() - point > 4;
  return is_finer ? std::nullopt : moment;
}

// jsonb keeps strings as they are, but not the spaces between them.
Carried carry_list(std::string_view value) {
  const std::optional<json::Value> list = json::try_parse(value);
  const bool is_plain = list && list->is_array() && json::is_storable(*list) &&
                        std::ranges::all_of(list->array(), &json::Value::is_string);
  return is_plain ? Carried(json::to_string(*list)) : std::nullopt;
}

}  // namespace

Carried carry(std::string_view value, Storage storage, Direction direction) {
  if (direction.from == direction.to) return value == kNoText ? std::nullopt : Carried(value);
  if (!base::is_storable(value)) return std::nullopt;
  switch (storage) {
    case Storage::number:
      return carry_number(value);
    case Storage::boolean:
      return carry_boolean(value, direction.from);
    case Storage::date:
    case Storage::datetime:
    case Storage::time:
      return carry_moment(value, storage, direction.from);
    case Storage::list:
      return carry_list(value);
    default:
      return std::string(value);
  }
}

std::string_view wanted_form(Storage storage, Direction direction) {
  if (direction.from == direction.to) return "text or a finite number, and not a blob";
  const bool is_from_sqlite = direction.from == Dialect::sqlite;
  switch (storage) {
    case Storage::number:
      return is_from_sqlite ? "a number" : "a number that a 64-bit integer or a double holds digit for digit";
    case Storage::boolean:
      return "1 or 0";
    case Storage::date:
      return "a date such as 2024-03-01";
    case Storage::datetime:
      return is_from_sqlite ? "an instant written like 2024-03-01T21:30:00.123Z"
                            : "an instant of whole milliseconds, in the years 1 to 9999";
    case Storage::time:
      return is_from_sqlite ? "a time written like 09:30:00" : "a time of whole milliseconds, before 24:00";
    case Storage::list:
      return "a JSON list of strings without NUL";
    default:
      return "UTF-8 text without NUL";
  }
}

void Digest::add(std::span<const model::Cell> row) {
  std::string bytes;
  for (const model::Cell& cell : row) {
    if (cell) bytes.append(std::to_string(cell->size())).append(":").append(*cell);
    bytes += ',';
  }
  decltype(sums_) quarters{};
  std::memcpy(quarters.data(), base::sha256(bytes).data(), sizeof quarters);
  for (std::size_t i = 0; i < sums_.size(); ++i) sums_.at(i) += quarters.at(i);
  ++rows_;
}

}  // namespace lockstep::copy
