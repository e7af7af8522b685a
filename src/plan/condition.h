#pragma once

#include <string>
#include <vector>

#include "api/filter.h"
#include "auth/caller.h"
#include "model/object.h"

namespace lockstep::plan {

// A test on the rows of one object, with fields resolved and values in their stored form. The default always holds.
struct Condition {
  api::Operator op = api::Operator::all;
  const model::Field* field = nullptr;
  std::vector<std::string> values;
  std::vector<Condition> children;

  // If set, `op` and `children` test the row of this object that `field` points at, and that row must exist.
  const model::Object* through = nullptr;

  bool is_always() const { return op == api::Operator::all && children.empty() && through == nullptr; }
};

Condition never();
Condition equals(const model::Field& field, std::string value);
Condition both(Condition a, Condition b);

// Throws Error for an unknown or hidden field, or an operand that does not suit its field.
Condition resolve(const api::Filter& filter, const model::Object& object, const auth::Caller& caller);

// Throws Error (INVALID_FIELD) if the object has no such field.
const model::Field& require_field(const model::Object& object, std::string_view name);

// Throws Error (PERMISSION_DENIED) if the field is hidden from the caller.
void require_readable(const model::Object& object, const model::Field& field, const auth::Caller& caller);

}  // namespace lockstep::plan
