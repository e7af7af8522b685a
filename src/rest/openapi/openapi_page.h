#pragma once

#include <string>

#include "json/value.h"

namespace lockstep::rest::openapi {

// What Document::finish() gives, as one HTML page. It has no script, and refers to nothing on another origin.
std::string render_page(const json::Value& document);

}  // namespace lockstep::rest::openapi
