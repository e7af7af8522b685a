#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "json/value.h"

namespace lockstep::model {

// What a column holds. Each storage has one text form, in which values travel to and from both stores:
// `1` or `0`, a decimal, ISO 8601 in UTC, JSON. A list is a JSON array of strings.
enum class Storage { none, text, number, boolean, date, datetime, time, json, list };

// A value in the text form of its storage, or null.
using Cell = std::optional<std::string>;

enum class Family {
  plain,      // Its storage says all.
  choice,     // One or several of its options.
  reference,  // The id of a record of another object.
  autonumber,
  formula,
  unbuilt,  // In the protocol, and not served by this version.
};

struct FieldType {
  std::string_view name;
  Storage storage;
  Family family = Family::plain;
  bool can_name_record = false;

  // A further check on text, and the code of the entry when it fails.
  bool (*is_well_formed)(std::string_view) = nullptr;
  std::string_view malformed_code;
};

// Null for a name that is not in the protocol.
const FieldType* find_field_type(std::string_view name);

// A JSON value in the text form of a storage, or nothing if it is not of that type. No constraint is checked.
Cell to_stored(Storage storage, const json::Value& value);

// Appends the JSON for a stored value. What someone wrote by hand and does not fit the storage is served as a string.
void write_stored(std::string& out, Storage storage, std::string_view stored);

}  // namespace lockstep::model
