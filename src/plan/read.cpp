#include "plan/read.h"

#include <algorithm>

#include <fmt/core.h>

#include "api/refusal.h"

namespace lockstep::plan {
namespace {

// Below what either store allows in one statement.
constexpr std::size_t kMaxColumns = 1600;
constexpr std::size_t kMaxExpansions = 32;

[[noreturn]] void refuse_width() {
  throw Error(errors::kInvalidRequest,
              fmt::format("A read may expand at most {} references, and name or return at most {} fields.",
                          kMaxExpansions, kMaxColumns));
}

// A hidden field is left out, even if it is named.
Shape select(const Context& context, const model::Object& object, const std::vector<std::string>& names) {
  if (names.size() > kMaxColumns) refuse_width();
  Shape shape = readable_shape(context, object);
  for (const std::string& name : names) require_field(object, name);
  if (!names.empty()) {
    std::erase_if(shape.columns, [&](const Column& column) { return !base::contains(names, column.field->name); });
  }
  return shape;
}

// Null if the caller may read none of the target's records, so that the ids stay as they are.
std::unique_ptr<Shape> expansion_of(const Context& context, const model::Field& field, const api::Expand& expand) {
  const model::Object* target = context.catalog.object(field.reference);
  if (target == nullptr || !target->api_enabled || !context.caller.rights(*target).read) return nullptr;
  if (context.catalog.is_disabled(*context.catalog.item("object", target->name)->effective())) return nullptr;
  if (target->api_methods && !base::contains(*target->api_methods, "get") &&
      !base::contains(*target->api_methods, "list")) {
    return nullptr;
  }
  auto shape = std::make_unique<Shape>(select(context, *target, expand.fields));
  shape->where = both(permitted_rows(context, *target, Operation::get), resolve(expand.where, *target, context.caller));
  return shape;
}

Shape shape_for(const Context& context, const model::Object& object, const api::Selection& selection) {
  if (selection.expand.size() > kMaxExpansions) refuse_width();
  Shape shape = select(context, object, selection.fields);
  std::size_t width = shape.columns.size();
  for (const api::Expand& expand : selection.expand) {
    const model::Field& field = require_field(object, expand.field);
    if (!field.is_reference()) throw api::invalid_field(field.name, "is not a reference, so it cannot be expanded");
    const auto column = std::ranges::find(shape.columns, &field, &Column::field);
    if (column == shape.columns.end()) continue;
    column->expansion = expansion_of(context, field, expand);
    if (column->expansion) width += 1 + column->expansion->columns.size();
  }
  if (width > kMaxColumns) refuse_width();
  return shape;
}

Order order_for(const Context& context, const model::Object& object, const api::Sort& sort) {
  const model::Field* field = object.find(sort.field);
  if (field != nullptr) require_readable(object, *field, context.caller);
  if (field == nullptr || !field->is_stored() || field->storage == model::Storage::json ||
      field->storage == model::Storage::list) {
    throw api::Refusal(errors::kInvalidSort,
                       fmt::format("'{}' is not a field that '{}' can be sorted by.", sort.field, object.name),
                       {{"field", sort.field}});
  }
  return {field, sort.descending};
}

}  // namespace

Read for_get(const Context& context, std::string_view object, std::string_view id, const api::Selection& selection) {
  const model::Object& opened = open_object(context, object, Operation::get);
  Read read{shape_for(context, opened, selection)};
  read.shape.where = both(row_with_id(opened, id), permitted_rows(context, opened, Operation::get));
  return read;
}

Read for_list(const Context& context, std::string_view object, const api::ListQuery& query) {
  const model::Object& opened = open_object(context, object, Operation::list);
  Read read{.shape = shape_for(context, opened, query.selection),
            .limit = query.limit,
            .offset = query.offset,
            .wants_total = query.count || !query.limit};
  read.shape.where =
      both(permitted_rows(context, opened, Operation::list), resolve(query.where, opened, context.caller));

  const auto add = [&](const Order& order) {
    if (std::ranges::find(read.order, order.field, &Order::field) == read.order.end()) read.order.push_back(order);
  };
  if (query.order.size() > kMaxColumns) refuse_width();
  for (const api::Sort& sort : query.order) add(order_for(context, opened, sort));
  // With ties broken by id, pages never overlap and both stores agree.
  if (!read.order.empty() || read.limit || read.offset > 0) add({&opened.id()});
  return read;
}

Shape readable_shape(const Context& context, const model::Object& object) {
  Shape shape{&object};
  shape.columns.reserve(object.fields.size());
  const bool has_rules = context.caller.has_field_rules(object.name);
  for (const model::Field& field : object.fields) {
    if (!has_rules || context.caller.may_read(object, field)) shape.columns.push_back({&field});
  }
  return shape;
}

Condition row_with_id(const model::Object& object, std::string_view id) {
  return base::is_storable(id) ? equals(object.id(), std::string(id)) : never();
}

}  // namespace lockstep::plan
