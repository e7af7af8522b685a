#pragma once

#include <string_view>

#include "base/text.h"
#include "json/value.h"

namespace lockstep::json {

// The first member whose key is not among `keys`, which have single spaces between them. Null if there is none, or if
// the value is no object.
inline const Member* unknown_member(const Value& value, std::string_view keys) {
  for (const Member& member : value.object()) {
    if (!base::has_word(keys, member.key)) return &member;
  }
  return nullptr;
}

}  // namespace lockstep::json
