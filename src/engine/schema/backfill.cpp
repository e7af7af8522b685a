#include "engine/schema/backfill.h"

#include <fmt/core.h>

#include "base/error.h"
#include "json/write.h"
#include "sql/rollup.h"

namespace lockstep::engine {
namespace {

// The summaries that a change to an object could touch are its own, and those of the objects that it points at.
std::set<std::string> parents_near(plan::FindObject before, plan::FindObject after,
                                   const std::set<std::string>& changed) {
  std::set<std::string> parents = changed;
  for (const std::string& name : changed) {
    for (const model::ObjectSchema* object : {before(name), after(name)}) {
      for (std::size_t i = 0; object != nullptr && i < object->fields.size(); ++i) {
        if (object->fields[i].is_reference()) parents.insert(object->fields[i].reference);
      }
    }
  }
  return parents;
}

// The rollup with this summary alone. Nothing if it can have no children.
std::optional<plan::Rollup> rollup_for(plan::FindObject find, const model::ObjectSchema& parent,
                                       const model::FieldSchema& field) {
  const model::ObjectSchema* child = find(field.summary->object);
  if (child == nullptr || plan::link_of(parent, field, *child) == nullptr) return std::nullopt;
  for (plan::Rollup& rollup : plan::rollups_of(find, *child)) {
    std::erase_if(rollup.totals, [&](const plan::Total& total) { return total.field != &field; });
    if (!rollup.totals.empty()) return std::move(rollup);
  }
  return std::nullopt;
}

// Differs whenever the stored values could.
std::string recipe_of(const model::FieldSchema& field, const std::optional<plan::Rollup>& rollup) {
  std::string recipe = field.summary->function;
  if (!rollup) return recipe;
  recipe += fmt::format(" {} {} {} {}", rollup->child->name, rollup->link->name, field.summary->field,
                        json::to_string(field.summary->filter));
  for (const model::FieldSchema& input : rollup->child->fields) {
    if (rollup->totals.front().reads(input)) recipe += fmt::format(" {}", static_cast<int>(input.storage));
  }
  return recipe;
}

std::string old_recipe(plan::FindObject before, const std::string& parent_name, const std::string& field_name) {
  const model::ObjectSchema* parent = before(parent_name);
  const model::FieldSchema* field = parent != nullptr ? parent->find(field_name) : nullptr;
  try {
    return field != nullptr && field->summary ? recipe_of(*field, rollup_for(before, *parent, *field)) : "";
  } catch (const Error&) {
    return "";  // It was broken by hand, and this change may mend it.
  }
}

}  // namespace

sql::Statements backfill_summaries(plan::FindObject before, plan::FindObject after,
                                   const std::set<std::string>& changed, Backfill backfill, sql::Dialect dialect) {
  sql::Statements statements;
  for (const std::string& name : parents_near(before, after, changed)) {
    const model::ObjectSchema* parent = after(name);
    if (parent == nullptr) continue;
    for (const model::FieldSchema& field : parent->fields) {
      if (!field.summary || !(changed.contains(name) || changed.contains(field.summary->object))) continue;
      const std::optional<plan::Rollup> rollup = rollup_for(after, *parent, field);
      if (backfill == Backfill::after_definitions && recipe_of(field, rollup) == old_recipe(before, name, field.name))
        continue;
      if (rollup) {
        append(statements, sql::render_backfill(*rollup, dialect));
        continue;
      }
      statements.push_back(sql::empty_summary(*parent, field, dialect));
      for (const plan::Rollup& above : plan::rollups_of(after, *parent))
        append(statements, sql::render_backfill(above, dialect));
    }
  }
  return statements;
}

}  // namespace lockstep::engine
