#pragma once

#include <string>

#include "json/value.h"

namespace lockstep::json {

// The form that versions are computed over: RFC 8785, except that keys which are array indices come first, in
// numeric order. Numbers are rounded to doubles, and one too large for a double is null.
std::string canonical(const Value& value);

// Whether their canonical forms are equal: the order of keys and the spelling of numbers do not count.
bool equivalent(const Value& a, const Value& b);

// "sha256:" and the hex digest of the canonical form.
std::string version_hash(const Value& value);

}  // namespace lockstep::json
