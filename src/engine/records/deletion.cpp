#include "engine/records/deletion.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "engine/records/foreign_reads.h"
#include "engine/records/foreign_writes.h"
#include "engine/records/record_errors.h"
#include "engine/schema/placement_rules.h"
#include "json/parse.h"
#include "json/write.h"
#include "sql/modify.h"

namespace lockstep::engine {
namespace {

using Effect = plan::Dependents::Effect;

}  // namespace

Deletion::Deletion(const plan::Context& context, const model::ObjectSchema& object, const std::string& id,
                   plan::StaleSummaries& stale_summaries, DatabaseRouter& router)
    : context_(context),
      stale_summaries_(stale_summaries),
      router_(router),
      dialect_(router.dialect()),
      to_delete_{{object.name, {id}}},
      unexplored_{{object.name, {id}}} {}

sql::Statements Deletion::next_round() {
  sql::Statements statements;
  awaited_.clear();
  for (const auto& [object, ids] : std::exchange(unexplored_, {})) {
    const model::ObjectSchema& target = *context_.catalog.object(object);
    for (plan::Dependents& dependents : plan::dependents_of(context_, target)) {
      if (is_foreign_to(*dependents.object, target)) continue;
      localize(router_, *dependents.object, dependents.permitted);
      localize(router_, *dependents.object, dependents.visible);
      std::vector<const model::FieldSchema*> parents;
      for (const plan::StaleSummaries::Entry& entry : stale_summaries_.of(*dependents.object))
        parents.push_back(entry.rollup.link);
      if (dependents.effect != Effect::clear || !parents.empty()) {
        awaited_.push_back(links_.size());
        statements.push_back(sql::lock_dependents(dependents, ids, parents, dialect_));
      }
      links_.push_back({std::move(dependents), ids});
    }
  }
  return statements;
}

void Deletion::take_results(std::span<const store::Rows> results) {
  for (std::size_t i = 0; i < awaited_.size(); ++i) {
    Link& link = links_[awaited_[i]];
    const std::string& object = link.dependents.object->name;
    for (const store::Row row : results[i]) {
      const bool is_visible = row.flag(3);
      std::size_t column = 4;
      for (plan::StaleSummaries::Entry& entry : stale_summaries_.of(*link.dependents.object)) {
        if (const auto parent = row[column++]) entry.parents.emplace(*parent);
      }
      if (link.dependents.effect != Effect::cascade) {
        link.found.emplace(row.text(0), row.text(2));
        if (is_visible) link.visible.insert(row.text(0));
      } else if (to_delete_[object].insert(row.text(0)).second) {
        if (!row.flag(1)) {
          plan::deny(is_visible ? fmt::format("This would delete records of '{}' that you may not delete.", object)
                                : "This would delete other records, which you may not delete.");
        }
        unexplored_[object].push_back(row.text(0));
      }
    }
  }
}

sql::Statements Deletion::finish() const {
  require_unneeded();
  sql::Statements statements;
  for (const auto& [object, ids] : to_delete_) {
    const model::ObjectSchema& holder = *context_.catalog.object(object);
    const Ids all(ids.begin(), ids.end());
    require_no_foreign_referrers(router_, context_, holder, all);
    statements.push_back(sql::delete_rows(holder, all, dialect_));
    if (!holder.system) append(statements, forget_records(router_, holder, all));
  }
  for (const Link& link : links_) {
    const plan::Dependents& dependents = link.dependents;
    if (dependents.effect == Effect::clear)
      statements.push_back(sql::clear_references(dependents, link.targets, context_.now, dialect_));
    if (dependents.effect == Effect::unlist) unlist(link, statements);
  }
  return statements;
}

bool Deletion::will_delete(std::string_view object, const std::string& id) const {
  const auto ids = to_delete_.find(object);
  return ids != to_delete_.end() && ids->second.contains(id);
}

json::Array Deletion::staying(const model::FieldSchema& field, const std::string& list) const {
  json::Array kept = json::parse(list).array();
  std::erase_if(kept, [&](const json::Value& target) { return will_delete(field.reference, target.string()); });
  return kept;
}

bool Deletion::is_needed_by(const Link& link, const std::string& id, const std::string& value) const {
  const plan::Dependents& dependents = link.dependents;
  if (will_delete(dependents.object->name, id)) return false;
  return dependents.effect == Effect::restrict || (dependents.effect == Effect::unlist && dependents.field->required &&
                                                   staying(*dependents.field, value).empty());
}

void Deletion::require_unneeded() const {
  bool is_needed = false;
  for (const Link& link : links_) {
    std::int64_t seen = 0;
    for (const auto& [id, value] : link.found) {
      if (!is_needed_by(link, id, value)) continue;
      is_needed = true;
      if (link.visible.contains(id)) ++seen;
    }
    if (seen == 0) continue;
    const std::string& object = link.dependents.object->name;
    throw api::Refusal(
        errors::kDeleteRestricted,
        fmt::format("{} record(s) of '{}' still need it, through '{}'.", seen, object, link.dependents.field->name),
        {{"dependentObject", object}, {"dependentCount", seen}});
  }
  if (is_needed) throw needed_by_hidden_records();
}

void Deletion::unlist(const Link& link, sql::Statements& statements) const {
  const model::FieldSchema& field = *link.dependents.field;

  for (const auto& [id, list] : link.found) {
    if (will_delete(link.dependents.object->name, id)) continue;
    const json::Array kept = staying(field, list);

    const plan::Write write{{link.dependents.object}, id, context_.now, {{&field, json::to_string(kept)}}};
    statements.push_back(sql::update_row(write, dialect_));
  }
}

}  // namespace lockstep::engine
