#pragma once

#include <string>
#include <vector>

#include "json/value.h"
#include "model/fields/field.h"

namespace lockstep::model {

// Why a field refuses a value: one entry of a VALIDATION_FAILED reply.
struct Problem {
  const FieldSchema* field = nullptr;
  std::string_view code;
  std::string message;
  json::Object facts;  // `constraint`, `value` or `options`.
};

using Problems = std::vector<Problem>;

// PostgreSQL cannot index much longer text. The limit holds on both stores, so that they agree.
inline constexpr std::size_t kMaxIndexedBytes = 2000;

// Whether a required field refuses it: null, text of white space alone, or an empty list.
bool is_blank(const json::Value& value);

// Converts a value that is to be written. If the field refuses it, adds one problem and gives null.
// A secret comes back in clear, to be sealed.
Cell check_value(const FieldSchema& field, const json::Value& value, Problems& problems);

// The number that is kept for a decimal: itself if it is a 64-bit integer or a double holds its digits, and
// otherwise the nearest double. SQLite can keep no more, and both stores must give the same answers.
base::Decimal as_kept(const base::Decimal& number);

}  // namespace lockstep::model
