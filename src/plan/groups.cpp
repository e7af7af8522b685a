#include "plan/groups.h"

#include <fmt/core.h>

#include "api/refusal.h"

namespace lockstep::plan {
namespace {

using model::Storage;

Output key_for(const model::Field& field, const api::GroupKey& key) {
  if (!is_comparable(field.storage))
    throw api::invalid_field(field.name, "holds several values, so it cannot be a key");
  if (!key.granularity.empty() && field.storage != Storage::date && field.storage != Storage::datetime) {
    throw api::invalid_field(field.name, "is not a date, so it has no dateGranularity");
  }
  return {key.alias, &field, key.granularity};
}

bool suits(std::string_view function, Storage storage) {
  if (function == "sum" || function == "avg") return storage == Storage::number;
  if (function == "min" || function == "max") return is_comparable(storage) && storage != Storage::boolean;
  return function == "count" || is_comparable(storage);
}

Output aggregate_for(const Context& context, const model::Object& object, const api::Aggregation& aggregation) {
  const model::Field* field = aggregation.field.empty() ? nullptr : &queried_field(context, object, aggregation.field);
  if (field != nullptr && !suits(aggregation.function, field->storage)) {
    throw api::invalid_field(field->name,
                             fmt::format("is a {} field, which has no {}", field->type->name, aggregation.function));
  }
  return {aggregation.alias, field, "", aggregation.function, resolve(context, aggregation.where, object)};
}

model::Field field_for(const Output& output) {
  const model::FieldType* type = output.function.starts_with("count") ? model::find_field_type("number")
                                 : output.granularity.empty()         ? output.field->type
                                                                      : model::find_field_type("text");
  return {.name = output.alias, .type = type, .storage = type->storage};
}

}  // namespace

Groups for_groups(const Context& context, std::string_view object, const api::ListQuery& query) {
  const model::Object& opened = open_object(context, object, Operation::list);
  if (!query.selection.expand.empty()) throw Error(errors::kInvalidQuery, "Groups cannot be expanded.");
  for (const std::string& name : query.selection.fields) require_field(opened, name);

  Groups groups{
      .object = &opened, .where = listed_rows(context, opened, query), .result = std::make_unique<model::Object>()};
  for (const api::GroupKey& key : query.grouping.keys) {
    groups.outputs.push_back(key_for(queried_field(context, opened, key.field), key));
  }
  for (const api::Aggregation& aggregation : query.grouping.aggregations) {
    groups.outputs.push_back(aggregate_for(context, opened, aggregation));
  }

  model::Object& result = *groups.result;
  result.name = "the groups of " + opened.name;
  for (const Output& output : groups.outputs) result.fields.push_back(field_for(output));
  std::vector<const model::Field*> keys;
  for (std::size_t i = 0; i < query.grouping.keys.size(); ++i) keys.push_back(&result.fields[i]);
  groups.having = resolve(context, query.grouping.having, result);
  groups.paging = paging_for(context, result, query, keys);

  // An alias is a user's text, so it must not name a column.
  for (std::size_t i = 0; i < result.fields.size(); ++i) result.fields[i].name = fmt::format("c{}", i);
  return groups;
}

}  // namespace lockstep::plan
