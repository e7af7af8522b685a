#pragma once

#include "json/value.h"

namespace lockstep::client {

// Where two bodies differ, as {path, before?, after?}. A null pointer is no body. Like a version hash, it ignores the
// order of keys and the spelling of numbers.
json::Array differences(const json::Value* before, const json::Value* after);

}  // namespace lockstep::client
