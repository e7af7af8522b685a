#pragma once

#include <string>
#include <string_view>

#include "json/value.h"

namespace lockstep::json {

// Appends a quoted string. Bytes that are not UTF-8 become U+FFFD, so the output is always valid JSON.
void write_string(std::string& out, std::string_view text);

// Appends compact JSON, with keys in their order and numbers as they were written.
void write(std::string& out, const Value& value);

std::string to_string(const Value& value);

}  // namespace lockstep::json
