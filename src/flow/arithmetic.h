#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "json/value.h"

namespace lockstep::flow {

// The value at a dotted path. Nothing if there is none.
using PathLookup = base::FunctionRef<std::optional<json::Value>(std::string_view)>;

// Works out a template's expression as JavaScript would: `+ - * / %`, comparisons, `! && || ?:`, literals, paths, and
// round, floor, ceil, abs, min and max. Nothing if it cannot be read, or gives no finite number.
// Throws NodeFailure for an unknown function.
std::optional<json::Value> calculate(std::string_view source, PathLookup lookup);

// A value as it stands inside longer text: nothing for null, and JSON for a list or an object.
std::string as_text(const json::Value& value);

// Not a number unless the value is one, or is text that reads as one. Null is 0.
double as_number(const json::Value& value);

}  // namespace lockstep::flow
