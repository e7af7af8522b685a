#include "engine/records/link_names.h"

#include "engine/records/foreign_reads.h"
#include "sql/lookup.h"
#include "tabular/row.h"

namespace lockstep::engine {

LinkNames::LinkNames(DatabaseRouter& router, const plan::Context& context, const plan::Shape& shape) {
  for (const plan::Column& column : shape.columns) {
    if (!column.expansion) continue;
    const model::ObjectSchema& target = *column.expansion->object;
    const model::FieldSchema* title = plan::name_fields(context, *column.field, target).at(0);
    title_fields_[column.field] = title;
    const auto [entry, is_new] = unclear_.try_emplace(title);
    if (!is_new) continue;
    plan::Condition readable = plan::permitted_rows(context, target, plan::Operation::get);
    localize(router, target, readable);
    const std::vector<store::Rows> results =
        router.read(target, {sql::find_unclear_names(target, *title, readable, plan::tenant_rows(context, target),
                                                     router.dialect_of(target))});
    for (const store::Row row : results.front()) entry->second.insert(row.text(0));
  }
}

json::Value LinkNames::name_of(const model::FieldSchema& reference, const json::Value& related) const {
  if (related.is_array()) {
    json::Array names;
    for (const json::Value& member : related.array()) names.push_back(name_of(reference, member));
    return names;
  }
  if (!related.is_object()) return related;
  const model::FieldSchema* field = title_fields_.at(&reference);
  const std::string& title = related[field->name].string();
  const bool leads_back = !title.empty() && tabular::trim(title) == title && !unclear_.at(field).contains(title);
  return leads_back ? json::Value(title) : related["id"];
}

}  // namespace lockstep::engine
