#include "plan/condition.h"

#include <fmt/core.h>

#include "api/refusal.h"

namespace lockstep::plan {
namespace {

using api::Operator;
using model::Storage;

std::string operand_for(const model::Field& field, const json::Value& operand) {
  model::Cell stored = json::is_storable(operand) ? model::to_stored(field.storage, operand) : std::nullopt;
  if (!stored) {
    throw api::Refusal(
        errors::kInvalidFilter,
        fmt::format("The filter's value for '{}' is not one that a {} field can hold.", field.name, field.type->name),
        {{"field", field.name}});
  }
  if (field.storage != Storage::number) return std::move(*stored);
  return model::as_kept(base::Decimal::parse(*stored).value()).to_string();
}

}  // namespace

Condition never() { return {Operator::any}; }

Condition equals(const model::Field& field, std::string value) { return {Operator::equal, &field, {std::move(value)}}; }

Condition both(Condition a, Condition b) {
  if (a.is_always()) return b;
  if (b.is_always()) return a;
  Condition joined;
  joined.children.reserve(2);
  joined.children.push_back(std::move(a));
  joined.children.push_back(std::move(b));
  return joined;
}

Condition resolve(const api::Filter& filter, const model::Object& object, const auth::Caller& caller) {
  Condition condition{filter.op};
  if (filter.op == Operator::all || filter.op == Operator::any || filter.op == Operator::negation) {
    for (const api::Filter& child : filter.children) condition.children.push_back(resolve(child, object, caller));
    if (filter.op != Operator::negation && condition.children.size() == 1) return std::move(condition.children.front());
    return condition;
  }

  const model::Field& field = require_field(object, filter.field);
  require_readable(object, field, caller);
  if (!field.is_stored()) throw api::invalid_field(field.name, "is computed, so it cannot be filtered on");
  condition.field = &field;
  if (filter.op == Operator::is_null) return condition;
  if (field.storage == Storage::list || field.storage == Storage::json) {
    throw Error(errors::kInvalidFilter,
                fmt::format("'{}' holds several values, so it cannot be compared with one.", field.name));
  }

  if (filter.op == Operator::one_of) {
    for (const json::Value& value : filter.operand.array()) condition.values.push_back(operand_for(field, value));
    return condition;
  }
  condition.values.push_back(operand_for(field, filter.operand));
  if (field.storage == Storage::datetime && filter.op == Operator::less_or_equal &&
      filter.operand.string().size() == 10) {
    condition.values.front() = filter.operand.string() + "T23:59:59.999Z";  // A bare day counts whole.
  }
  return condition;
}

const model::Field& require_field(const model::Object& object, std::string_view name) {
  const model::Field* field = object.find(name);
  if (field == nullptr) throw api::invalid_field(name, fmt::format("is not a field of '{}'", object.name));
  return *field;
}

void require_readable(const model::Object& object, const model::Field& field, const auth::Caller& caller) {
  if (!caller.may_read(object, field)) {
    throw Error(errors::kPermissionDenied, fmt::format("You may not read the field '{}'.", field.name));
  }
}

}  // namespace lockstep::plan
