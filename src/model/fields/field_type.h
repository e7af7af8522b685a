#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "json/value.h"

namespace lockstep::model {

// What a column holds. Each storage has one text form, in which values travel to and from both stores:
// `1` or `0`, a decimal, ISO 8601 in UTC, JSON. A list is a JSON array of strings. A secret is text that
// SecretKey has sealed.
enum class Storage { none, text, number, boolean, date, datetime, time, json, list, secret };

// A value in the text form of its storage, or null.
using Cell = std::optional<std::string>;

enum class Family {
  plain,      // Its storage says all.
  choice,     // One or several of its options.
  reference,  // The id of a record of another object.
  file,       // The id of a file.
  autonumber,
  summary,
  formula,
};

struct FieldType {
  std::string_view name;
  Storage storage;
  Family family = Family::plain;
  bool can_name_record = false;

  // A further check on a value, the code of the entry when it fails, and what it asks for.
  struct Format {
    bool (*holds)(const json::Value&) = nullptr;
    std::string_view code;
    std::string_view wanted;
  } format;

  bool is_short = false;  // Without a `maxLength` of its own, it takes 255 characters.
};

// Whether the stores can compare, sort, group and index such values.
constexpr bool is_comparable(Storage storage) {
  return storage != Storage::none && storage != Storage::json && storage != Storage::list && storage != Storage::secret;
}

constexpr bool holds_dates(Storage storage) { return storage == Storage::date || storage == Storage::datetime; }

// Null for a name that is not in the protocol.
const FieldType* find_field_type(std::string_view name);

// A JSON value in the text form of a storage, or nothing if it is not of that type. No constraint is checked.
Cell to_stored(Storage storage, const json::Value& value);

// Appends the JSON for a stored value, or the mask for a secret. What someone wrote by hand and does not fit the
// storage is served as a string.
void write_stored(std::string& out, Storage storage, std::string_view stored);

// The same, as a value.
json::Value from_stored(Storage storage, std::string_view stored);

}  // namespace lockstep::model
