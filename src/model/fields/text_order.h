#pragma once

#include "model/fields/field.h"

namespace lockstep::model {

// Whether the field sorts by intl::collate(), as words do. Other text, such as an id or a code, sorts by its bytes.
inline bool is_collated(const FieldSchema& field) {
  if (field.storage != Storage::text || field.role != Role::none || field.type == nullptr) return false;
  return field.type->name == "text" || field.type->name == "textarea" || field.type->name == "email";
}

}  // namespace lockstep::model
