#pragma once

#include <string>
#include <string_view>

#include "http/message.h"

namespace lockstep::http {

// A `%` that two hex digits do not follow stands for itself, as it does in browsers. The result may be any bytes.
std::string percent_decode(std::string_view text);

// Encodes everything but letters, digits and `-._~`.
std::string percent_encode(std::string_view text);

// The names and values of a query string or a form, in order and with repeats.
Pairs parse_form(std::string_view text);

}  // namespace lockstep::http
