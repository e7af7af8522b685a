#pragma once

#include "model/fields/field.h"

namespace lockstep::model {

// A stored value as another storage holds it, for a field whose type has changed. Blank text and an empty list become
// null. Nothing, if the new storage cannot hold the value or would lose part of it. A secret comes back in clear, to
// be sealed, and never becomes anything else.
std::optional<Cell> convert_stored(std::string_view stored, Storage from, const FieldSchema& to);

}  // namespace lockstep::model
