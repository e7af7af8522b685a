#include "engine/change.h"

#include <fmt/core.h>

#include "api/refusal.h"
#include "sql/ddl.h"

namespace lockstep::engine {
namespace {

using store::Failure;

void append(sql::Statements& to, sql::Statements more) {
  to.insert(to.end(), std::make_move_iterator(more.begin()), std::make_move_iterator(more.end()));
}

sql::Table read_table(const store::Rows& described) {
  sql::Table table;
  for (const store::Row row : described) {
    if (row[0] == "column") table.columns.emplace(row.text(1), row.text(2));
    if (row[0] == "index") table.indexes.insert(row.text(1));
    table.is_ours |= row[0] == "ours";
  }
  return table;
}

[[noreturn]] void refuse(const model::Object& object, const model::Issue& issue) {
  throw api::Refusal(errors::kInvalidMetadata,
                     fmt::format("The table of '{}' cannot take this change. {}", object.name, issue.message),
                     {{"object", object.name}, {"issues", model::to_json({issue})}});
}

// For a failure in the DDL of this object. Returns if it is not the change's fault.
void explain(const model::Object& object, const Failure& failure) {
  if (failure.kind == Failure::Kind::refused) {
    refuse(object, {"fields." + failure.detail + ".type", "rows_in_the_way",
                    fmt::format("The column '{}' holds values of another type, and this version converts none.",
                                failure.detail)});
  }
  if (failure.kind == Failure::Kind::duplicate) {
    const std::vector<std::string> fields = sql::clashing_fields(object, failure.detail);
    refuse(object,
           {fields.size() == 1 ? "fields." + fields[0] + ".unique" : "indexes", "rows_in_the_way",
            fmt::format("Some records have the same {}, so it cannot be unique.", base::join(fields, " and "))});
  }
  if (failure.kind == Failure::Kind::other || failure.kind == Failure::Kind::schema_mismatch) {
    // Only someone who may change metadata sees this, and the cause is something made by hand, such as a view.
    refuse(object, {"fields", "table_in_the_way", fmt::format("The database says: {}.", failure.detail)});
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
  return items_.put(ref, store::ItemState::active, body, package_id, note);
}

std::int64_t Change::remove_live(const repository::Ref& ref, const store::ItemChange::Note& note) {
  if (ref.type == "object") std::erase_if(objects_, [&](const auto& earlier) { return earlier->name == ref.name; });
  const catalog::Item* item = view_.catalog().item(ref.type, ref.name);
  if (item != nullptr && item->packaged() != nullptr) fit_table(ref, item->packaged()->body());
  return items_.remove(ref, note);
}

void Change::fit_table(std::shared_ptr<const model::Object> object) {
  std::erase_if(objects_, [&](const auto& earlier) { return earlier->name == object->name; });
  objects_.push_back(std::move(object));
}

void Change::fit_table(const repository::Ref& ref, const json::Value& body) {
  if (ref.type != "object") return;
  model::Issues issues;
  std::shared_ptr<const model::Object> object = model::compile_object(body, issues);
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

std::vector<store::Rows> Change::send(bool commits) {
  const auto objects = std::exchange(objects_, {});
  sql::Statements descriptions;
  for (const auto& object : objects) descriptions.push_back(sql::describe_table(object->name, view_.dialect()));
  const std::vector<store::Rows> described =
      objects.empty() ? std::vector<store::Rows>() : transaction_.round(descriptions);

  // Every table is locked before any is altered, so a lock that cannot be had wastes no work.
  sql::Statements round;
  sql::Statements steps;
  std::vector<const model::Object*> subjects;  // Of each step.
  for (std::size_t i = 0; i < objects.size(); ++i) {
    const model::Object& object = *objects[i];
    const sql::Table table = read_table(described[i]);
    if (!table.columns.empty() && !table.is_ours && view_.catalog().item("object", object.name) == nullptr) {
      refuse(object, {"name", "table_in_the_way", "The database has a table of this name that Lockstep did not make."});
    }
    sql::TableChange change = sql::fit_table(object, table, view_.dialect());
    subjects.insert(subjects.end(), change.steps.size(), &object);
    append(round, std::move(change.locks));
    append(steps, std::move(change.steps));
  }
  subjects.insert(subjects.begin(), round.size(), nullptr);
  append(round, std::move(steps));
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
