#include "plan/groups.h"

#include <fmt/core.h>

#include "api/api_errors.h"
#include "api/refusal.h"
#include "model/fields/text_order.h"

namespace lockstep::plan {
namespace {

using model::Storage;

bool suits(std::string_view function, Storage storage) {
  if (function == "sum" || function == "avg") return storage == Storage::number;
  if (function == "min" || function == "max") return is_comparable(storage) && storage != Storage::boolean;
  return function == "count" || is_comparable(storage);
}

model::FieldSchema field_for(const Output& output) {
  const model::FieldType* type = output.function.starts_with("count") ? model::find_field_type("number")
                                 : output.granularity.empty()         ? output.field->type
                                                                      : model::find_field_type("text");
  // The result has no roles, so only its type can say that an id is no word.
  if (type->name == "text" && output.granularity.empty() && !model::is_collated(*output.field))
    type = model::find_field_type("lookup");
  return {.name = output.alias, .type = type, .storage = type->storage};
}

}  // namespace

Groups for_groups(const Context& context, std::string_view object, const api::ListQuery& query) {
  const model::ObjectSchema& opened = open_object(context, object, Operation::list);
  if (!query.selection.expand.empty()) throw Error(errors::kInvalidQuery, "Groups cannot be expanded.");
  for (const std::string& name : query.selection.fields) require_field(opened, name);

  Groups groups{.object = &opened, .where = listed_rows(context, opened, query), .zone = context.zone.name()};
  for (const api::GroupKey& key : query.grouping.keys) {
    groups.outputs.push_back(key_output(queried_field(context, opened, key.field), key.granularity, 0));
    groups.outputs.back().alias = key.alias;
  }
  for (const api::Aggregation& aggregation : query.grouping.aggregations) {
    const model::FieldSchema* field =
        aggregation.field.empty() ? nullptr : &queried_field(context, opened, aggregation.field);
    groups.outputs.push_back(
        aggregate_output(aggregation.function, field, resolve(context, aggregation.where, opened), 0));
    groups.outputs.back().alias = aggregation.alias;
  }

  groups.result = result_of(groups);
  model::ObjectSchema& result = *groups.result;
  std::vector<const model::FieldSchema*> keys;
  for (std::size_t i = 0; i < query.grouping.keys.size(); ++i) keys.push_back(&result.fields[i]);
  groups.having = resolve(context, query.grouping.having, result);
  groups.paging = paging_for(context, result, query, keys);
  name_columns(result);
  return groups;
}

Output key_output(const model::FieldSchema& field, const std::string& granularity, std::size_t source) {
  if (!is_comparable(field.storage))
    throw api::invalid_field(field.name, "holds several values, so it cannot be a key");
  if (!granularity.empty() && !holds_dates(field.storage)) {
    throw api::invalid_field(field.name, "is not a date, so it has no dateGranularity");
  }
  return {.field = &field, .granularity = granularity, .source = source};
}

Output aggregate_output(const std::string& function, const model::FieldSchema* field, Condition where,
                        std::size_t source) {
  if (field != nullptr && !suits(function, field->storage)) {
    throw api::invalid_field(field->name, fmt::format("is a {} field, which has no {}", field->type->name, function));
  }
  return {.field = field, .function = function, .where = std::move(where), .source = source};
}

std::unique_ptr<model::ObjectSchema> result_of(const Groups& groups) {
  auto result = std::make_unique<model::ObjectSchema>();
  result->name = "the groups of " + groups.object->name;
  for (const Output& output : groups.outputs) result->fields.push_back(field_for(output));
  return result;
}

// An alias is a user's text, so it must not name a column.
void name_columns(model::ObjectSchema& result) {
  for (std::size_t i = 0; i < result.fields.size(); ++i) result.fields[i].name = fmt::format("c{}", i);
}

}  // namespace lockstep::plan
