#pragma once

#include <optional>

#include "expr/value.h"
#include "json/value.h"

namespace lockstep::expr {

// The results point into their sources. A JSON number beyond a double's range is NaN.
CelValue from_literal(const Literal& literal);
CelValue from_json(const json::Value& value, Budget& budget);

// Nothing if the value is or holds bytes. It must not be a fault.
std::optional<json::Value> to_json(const CelValue& value, Budget& budget);

// What `string()` gives. Nothing for null, a list, a map, or bytes that are not text.
std::optional<Text> to_text(const CelValue& value, Budget& budget);

// The whole text as a double, if it is within a double's range.
std::optional<double> parse_double(std::string_view text);

}  // namespace lockstep::expr
