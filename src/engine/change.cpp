#include "engine/change.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "engine/backfill.h"
#include "engine/retype.h"
#include "json/parse.h"
#include "model/extension.h"
#include "model/hook.h"
#include "sql/ddl.h"

namespace lockstep::engine {
namespace {

using store::Failure;

sql::Table read_table(const store::Rows& described) {
  sql::Table table;
  for (const store::Row row : described) {
    if (row[0] == "column") table.columns.emplace(row.text(1), row.text(2));
    if (row[0] == "index") table.indexes.insert(row.text(1));
    table.is_ours |= row[0] == "ours";
  }
  return table;
}

[[noreturn]] void refuse(const model::Object& object, const model::Issue& issue, json::Object details = {}) {
  details.set("object", object.name);
  details.set("issues", model::to_json({issue}));
  throw api::Refusal(errors::kInvalidMetadata,
                     fmt::format("The table of '{}' cannot take this change. {}", object.name, issue.message),
                     std::move(details));
}

[[noreturn]] void refuse(const model::Object& object, const Obstacle& obstacle) {
  const char* more = obstacle.rows.size() == sql::kRowsNamed ? ", and perhaps more" : "";
  const std::string message =
      fmt::format("{} Records in the way: {}{}.", obstacle.message, base::join(obstacle.rows, ", "), more);
  refuse(object, {obstacle.path, "rows_in_the_way", message}, {{"rows", json::array_of(obstacle.rows)}});
}

// For a failure in the DDL of this object. Returns if it is not the change's fault.
void explain(const model::Object& object, const Failure& failure) {
  if (failure.kind == Failure::Kind::refused) {
    const json::Value found = json::parse(failure.detail);
    refuse(object, Obstacle{found["path"].string(), found["message"].string(), json::strings_in(found["rows"])});
  }
  if (failure.kind == Failure::Kind::other || failure.kind == Failure::Kind::schema_mismatch) {
    // Only someone who may change metadata sees this, and the cause is something made by hand, such as a view.
    refuse(object, model::Issue{"fields", "table_in_the_way", fmt::format("The database says: {}.", failure.detail)});
  }
}

}  // namespace

Change::Change(View& view, std::string source)
    : view_(view), transaction_(view.begin(store::Lock::exclusive)), items_(transaction_), source_(std::move(source)) {}

store::ItemChange::Note Change::note(std::optional<std::string> message, std::optional<repository::Op> op) const {
  return {view_.has_caller() ? std::optional(view_.caller().user_id()) : std::nullopt, std::move(message), source_, op};
}

const store::SavedItem& Change::put_live(const repository::Ref& ref, const json::Value& body,
                                         const std::string& package_id, const store::ItemChange::Note& note) {
  fit_table(ref, body);
  if (ref.type == "hook") hooks_.push_back(body);
  if (ref.type == "permission") follow_default(ref.name, body);
  return items_.put(ref, store::ItemState::active, body, package_id, note);
}

std::int64_t Change::remove_live(const repository::Ref& ref, const store::ItemChange::Note& note) {
  if (ref.type == "object") retire_object(ref.name);
  const catalog::Item* item = view_.catalog().item(ref.type, ref.name);
  if (item != nullptr && item->packaged() != nullptr) {
    fit_table(ref, item->packaged()->own_body());
    if (ref.type == "permission") follow_default(ref.name, item->packaged()->body());
  }
  return items_.remove(ref, note);
}

void Change::fit_table(std::shared_ptr<const model::Object> object) {
  const std::string& name = *unsent_.insert(object->name).first;
  objects_[name] = std::move(object);
}

bool Change::follow_default(const std::string& set, const json::Value& body) {
  const catalog::Item* item = view_.catalog().item("permission", set);
  const bool was = item != nullptr && item->effective() != nullptr && model::is_for_everyone(item->effective()->body());
  if (model::is_for_everyone(body) == was) return false;
  add({was ? sql::Statement{"DELETE FROM sys_position_permission_set WHERE position_id IN (SELECT id FROM sys_position "
                            "WHERE name = 'everyone') AND permission_set_id IN (SELECT id FROM sys_permission_set "
                            "WHERE name = $1)",
                            {set}}
           : sql::Statement{"INSERT INTO sys_position_permission_set (id, position_id, permission_set_id) SELECT $2, "
                            "p.id, s.id FROM sys_position AS p, sys_permission_set AS s WHERE p.name = 'everyone' AND "
                            "s.name = $1 ON CONFLICT DO NOTHING",
                            {set, base::new_id()}}});
  return was;
}

void Change::retire_object(const std::string& name) {
  unsent_.insert(name);
  objects_[name] = nullptr;
}

const model::Object* Change::object(std::string_view name) const {
  const auto own = objects_.find(name);
  return own != objects_.end() ? own->second.get() : view_.catalog().object(name);
}

void Change::refresh_summaries(const std::set<std::string>& objects) {
  const auto find = [&](std::string_view name) { return object(name); };
  add(backfill_summaries(find, find, objects, true, view_.dialect()));
}

void Change::fit_table(const repository::Ref& ref, const json::Value& body) {
  if (ref.type != "object") return;
  model::Issues issues;
  std::shared_ptr<const model::Object> object = model::compile_object(
      model::with_extensions(body, catalog::bodies_of(view_.catalog().extensions(ref.name))), issues);
  if (!issues.empty())
    throw api::Refusal(errors::kInvalidMetadata, model::summarize(issues), {{"issues", model::to_json(issues)}});
  fit_table(std::move(object));
}

bool Change::drop_table(const std::string& object) {
  const catalog::Item* item = view_.catalog().item("object", object);
  if (item != nullptr && item->packaged() != nullptr) return false;
  if (!read_table(transaction_.round({sql::describe_table(object, view_.dialect())}).front()).is_ours) return false;
  add(sql::drop_table(object));
  return true;
}

void Change::add(sql::Statements statements) { append(statements_, std::move(statements)); }

void Change::flush() { send(false); }

std::vector<store::Rows> Change::commit() { return send(true); }

void Change::check_hooks() {
  for (const json::Value& body : std::exchange(hooks_, {})) {
    model::Issues issues;
    const model::Hook hook = model::compile_hook(body, issues);
    for (const std::string& name : hook.objects) {
      if (const model::Object* guarded = object(name)) model::check_condition(hook, *guarded, issues);
    }
    if (issues.empty()) continue;
    throw api::Refusal(errors::kInvalidMetadata,
                       fmt::format("The hook '{}' is refused. {}", hook.name, model::summarize(issues)),
                       {{"issues", model::to_json(issues)}});
  }
}

// Columns of another type are converted here and now, since that takes rounds of its own.
sql::TableChange Change::plan_table(const model::Object& object, const store::Rows& described) {
  sql::Table table = read_table(described);
  if (!table.columns.empty() && !table.is_ours && view_.catalog().item("object", object.name) == nullptr) {
    refuse(object, model::Issue{"name", "table_in_the_way",
                                "The database has a table of this name that Lockstep did not make."});
  }
  try {
    if (const auto obstacle = retype_columns(transaction_, object, table, view_.secret_key()))
      refuse(object, *obstacle);
    add(pass_held_numbers(transaction_, view_.catalog().object(object.name), object, table,
                          zone_of(view_).day(base::now())));
  } catch (const store::SqlError& error) {
    explain(object, error.failure());
    throw;
  }
  return sql::fit_table(object, std::move(table), view_.dialect());
}

std::vector<store::Rows> Change::send(bool commits) {
  check_hooks();
  const std::set<std::string> changed = std::exchange(unsent_, {});
  sql::Statements backfills =
      backfill_summaries([&](std::string_view name) { return view_.catalog().object(name); },
                         [&](std::string_view name) { return object(name); }, changed, false, view_.dialect());
  std::vector<const model::Object*> objects;
  sql::Statements descriptions;
  for (const std::string& name : changed) {
    if (object(name) == nullptr) continue;
    objects.push_back(object(name));
    descriptions.push_back(sql::describe_table(name, view_.dialect()));
  }
  const std::vector<store::Rows> described =
      objects.empty() ? std::vector<store::Rows>() : transaction_.round(descriptions);

  // Every table is locked before any is altered, so a lock that cannot be had wastes no work.
  sql::Statements round;
  sql::Statements steps;
  std::vector<const model::Object*> subjects;  // Of each step.
  for (std::size_t i = 0; i < objects.size(); ++i) {
    sql::TableChange change = plan_table(*objects[i], described[i]);
    subjects.insert(subjects.end(), change.steps.size(), objects[i]);
    append(round, std::move(change.locks));
    append(steps, std::move(change.steps));
  }
  for (const model::Object* changing : objects) {
    const model::Object* before = view_.catalog().object(changing->name);
    for (const model::Field& field : changing->fields) {
      const model::Field* old = before != nullptr && field.is_reference() ? before->find(field.name) : nullptr;
      if (old == nullptr || old->reference == field.reference) continue;
      steps.push_back(sql::check_references(*changing, field, object(field.reference), view_.dialect()));
      subjects.push_back(changing);
    }
  }
  subjects.insert(subjects.begin(), round.size(), nullptr);
  append(round, std::move(steps));
  append(round, std::move(backfills));
  append(round, items_.take_statements());
  append(round, std::exchange(statements_, {}));

  try {
    return commits ? transaction_.commit(round) : transaction_.round(round);
  } catch (const store::SqlError& error) {
    const std::size_t at = error.failure().statement;
    if (at < subjects.size() && subjects[at] != nullptr) explain(*subjects[at], error.failure());
    throw;
  }
}

}  // namespace lockstep::engine
