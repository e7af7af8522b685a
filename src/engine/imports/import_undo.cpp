#include "engine/imports/import_undo.h"

#include <map>
#include <set>

#include <fmt/core.h>

#include "base/crypto.h"
#include "engine/imports/import_errors.h"
#include "engine/records/record_errors.h"
#include "engine/records/row_locks.h"
#include "json/parse.h"
#include "json/write.h"
#include "model/objects/placement.h"
#include "plan/dependents.h"
#include "sql/lookup.h"
#include "sql/modify.h"

namespace lockstep::engine {
namespace {

using api::WriteAction;

json::Object unsealed(const plan::Context& context, const model::ObjectSchema& object, json::Object values) {
  for (const model::FieldSchema& field : object.fields) {
    json::Value* value = field.storage == model::Storage::secret ? values.find(field.name) : nullptr;
    if (value == nullptr || value->is_null()) continue;
    const auto secret = context.secret_key != nullptr
                            ? context.secret_key->open(value->string(), plan::place_of_secret(object, field))
                            : std::nullopt;
    if (!secret) {
      throw Error(
          errors::kNotUndoable,
          fmt::format("The old values of '{}' need the LOCKSTEP_SECRET_KEY that they were written with.", field.name));
    }
    *value = *secret;
  }
  return values;
}

using model::FieldSchema;
using RecordsById = std::map<std::string, plan::Record>;

sql::Statement select_records(const model::ObjectSchema& object, std::vector<std::string> ids, sql::Dialect dialect) {
  sql::Statement statement =
      sql::lock_targets({&object, plan::Operation::update, plan::one_of(object.id(), std::move(ids))}, dialect);
  statement.is_reusable = false;  // The table may grow a thousandfold.
  return statement;
}

RecordsById records_in(const model::ObjectSchema& object, const store::Rows& rows) {
  RecordsById records;
  for (const store::Row row : rows) records.try_emplace(row.text(1), Locked(object, row).record);
  return records;
}

model::Cell version_of(const model::ObjectSchema& object, const plan::Record& record) {
  const FieldSchema* stamp = object.find(model::Role::updated_at);
  return stamp != nullptr ? record[*stamp] : std::nullopt;
}

// Null for a null.
json::Value digest_of(const model::Cell& cell) {
  return cell ? json::Value(base::hex(base::sha256(*cell).substr(0, 8))) : json::Value();
}

// What the import did to one record.
struct Imported {
  json::Value fingerprint;  // After the last of its rows. Null in a job of an earlier release.
  bool is_created = false;
  json::Array old_values;  // For each row that updated it.
};

// The fields that someone has changed since. An undo that was cut off may have put old values back.
std::set<std::string> edited_fields(const model::ObjectSchema& object, const plan::Record& record,
                                    const Imported& imported, const Job& job) {
  const model::Cell version = version_of(object, record);
  const bool has_print = !imported.fingerprint.is_null();
  if (version && (has_print ? imported.fingerprint["version"] == *version : version <= job.completed_at)) return {};
  std::set<std::string> edited;
  for (const FieldSchema& field : object.fields) {
    if (field.readonly || !field.is_stored()) continue;
    if (has_print && imported.fingerprint["fields"][field.name] == digest_of(record[field])) continue;
    const auto is_restored = [&](const json::Value& old) {
      const json::Value* value = old.object().find(field.name);
      return value != nullptr && *value == record(field);
    };
    if (std::ranges::none_of(imported.old_values, is_restored)) edited.insert(field.name);
  }
  return edited;
}

// Adds to `kept` those of the `created` records whose delete would cascade to one that was written after the job, or
// to one that is kept.
void keep_parents(store::Transaction& transaction, const plan::Context& context, const Job& job,
                  const std::vector<std::string>& created, const RecordsById& records, std::set<std::string>& kept) {
  const model::ObjectSchema& object = plan::find_object(context, job.object);
  sql::Statements questions;
  std::vector<const FieldSchema*> links;  // One for each question.
  std::vector<const FieldSchema*> own_links;
  for (const plan::Dependents& children : plan::dependents_of(context, object)) {
    if (children.effect != plan::Dependents::Effect::cascade) continue;
    if (children.object == &object) own_links.push_back(children.field);
    const FieldSchema* stamp = children.object->find(model::Role::updated_at);
    if (stamp == nullptr || !job.completed_at || !model::datasource_of(*children.object).empty()) continue;
    const plan::Condition is_later{api::Operator::greater, stamp, {*job.completed_at}};
    links.push_back(children.field);
    questions.push_back(sql::find_values(*children.object, *children.field,
                                         plan::both(plan::one_of(*children.field, created), is_later),
                                         static_cast<std::size_t>(kMaxUndoableRows), transaction.dialect()));
  }
  if (created.empty() || questions.empty()) return;
  const std::set<std::string_view> is_created(created.begin(), created.end());
  std::vector<std::string> parents(kept.begin(), kept.end());
  const auto keep = [&](const FieldSchema& link, const model::Cell& cell) {
    const json::Value value = cell ? model::from_stored(link.storage, *cell) : json::Value();
    for (const std::string& id : value.is_string() ? std::vector{value.string()} : json::strings_in(value)) {
      if (is_created.contains(id) && kept.insert(id).second) parents.push_back(id);
    }
  };
  const std::vector<store::Rows> results = transaction.round(questions);
  for (std::size_t i = 0; i < results.size(); ++i) {
    for (const store::Row row : results[i]) keep(*links[i], model::Cell(row[0]));
  }
  while (!parents.empty()) {
    const auto child = records.find(parents.back());
    parents.pop_back();
    for (const FieldSchema* link : own_links) {
      if (child != records.end()) keep(*link, child->second[*link]);
    }
  }
}

}  // namespace

base::StringMap<std::string> take_fingerprints(UnitOfWork& unit, const model::ObjectSchema& object,
                                               const RowOutcomes& outcomes) {
  std::vector<std::string> ids;
  for (const RowOutcome& outcome : outcomes) {
    if (!outcome.id.empty()) ids.push_back(outcome.id);
  }
  base::StringMap<std::string> prints;
  if (ids.empty()) return prints;
  const std::vector<store::Rows> results = unit.send({select_records(object, std::move(ids), unit.dialect())});
  for (const auto& [id, record] : records_in(object, results.front())) {
    json::Object fields;
    for (const FieldSchema& field : object.fields) {
      if (!field.readonly && record[field]) fields.set(field.name, digest_of(record[field]));
    }
    prints[id] = json::to_string(json::Object{{"version", version_of(object, record)}, {"fields", std::move(fields)}});
  }
  return prints;
}

UndoPlan plan_undo(store::Transaction& transaction, const plan::Context& context, const Job& job,
                   const store::Rows& log) {
  const model::ObjectSchema& object = plan::find_object(context, job.object);
  api::WriteRequests writes;
  std::map<std::string, Imported> imported;
  std::vector<std::string> ids;
  for (const store::Row row : log) {
    const json::Value result = json::parse(row.text(0));
    const std::string& id = result["id"].string();
    const bool is_created = result["action"] == "created";
    if (!is_created && result["action"] != "updated") continue;
    const auto [entry, is_last] = imported.try_emplace(id);
    if (is_last) entry->second.fingerprint = json::parse(row[2].value_or("null"));
    if (is_last) ids.push_back(id);
    entry->second.is_created |= is_created;
    api::WriteRequest& write = writes.emplace_back(api::WriteRequest{WriteAction::remove, job.object, id});
    if (is_created) continue;
    write.action = WriteAction::update;
    write.data =
        entry->second.old_values.emplace_back(unsealed(context, object, json::parse(row[1].value_or("{}")).object()));
  }
  const RecordsById records =
      records_in(object, transaction.round({select_records(object, std::move(ids), transaction.dialect())}).front());

  std::map<std::string, std::set<std::string>> edited;
  std::vector<std::string> created;
  std::set<std::string> kept;
  for (const auto& [id, record] : records) {
    const Imported& its = imported.at(id);
    const std::set<std::string>& fields = edited[id] = edited_fields(object, record, its, job);
    if (its.is_created) created.push_back(id);
    if (its.is_created && !fields.empty()) kept.insert(id);
  }
  keep_parents(transaction, context, job, created, records, kept);

  UndoPlan plan{job.object, {}, std::ranges::count(object.fields, job.object, &FieldSchema::reference) > 0};
  std::set<std::string> guarded;
  for (api::WriteRequest& write : writes) {
    const std::string id = write.id.value();
    if (imported.at(id).is_created && kept.contains(id)) continue;
    const std::size_t size = write.data.object().size();
    for (const std::string& field : edited[id]) {
      if (write.action == WriteAction::update) write.data.edit_object().erase(field);
    }
    if (write.data.object().size() < size) kept.insert(id);
    if (size > 0 && write.data.object().empty()) continue;
    // Against an edit while the undo runs. Where records refer to each other, its own deletes move their versions.
    const auto record = records.find(id);
    if (!plan.refers_to_itself && record != records.end() && guarded.insert(id).second)
      write.version = version_of(object, record->second);
    plan.writes.push_back(std::move(write));
  }
  plan.kept.assign(kept.begin(), kept.end());
  return plan;
}

Undone carry_out(Call& call, RecordWrites& writer, const UndoPlan& plan) {
  Undone undone{.failed = std::ssize(plan.kept), .kept = plan.kept};
  if (!plan.kept.empty())
    undone.first_failure = fmt::format("Record '{}' has been edited or added to since the import, and that work stays.",
                                       plan.kept.front());
  bool keeps_created = false;
  for (auto next = plan.writes.begin(); next != plan.writes.end();) {
    auto end = next + std::min(plan.writes.end() - next, std::ptrdiff_t{api::kMaxWrites});
    if (plan.refers_to_itself)
      end = std::find_if(next, end, [&](const api::WriteRequest& write) { return write.action != next->action; });
    if (keeps_created && next->action == WriteAction::remove) {
      undone.failed += end - next;
      next = end;
      continue;
    }
    for (const Outcome& outcome :
         writer.write_each(call, plan.object, {.writes = {next, end}, .continues_on_error = true}, false)) {
      const api::WriteRequest& write = *next++;
      const Error* error = std::get_if<Error>(&outcome);
      const bool is_delete = write.action == WriteAction::remove;
      const bool is_gone = error != nullptr && error->code() == errors::kRecordNotFound;
      if (error == nullptr) ++(is_delete ? undone.deleted : undone.restored);
      if (error == nullptr || (is_delete && is_gone)) continue;
      if (undone.failed++ == 0) undone.first_failure = fmt::format("Record '{}': {}", write.id.value(), error->what());
      keeps_created |= plan.refers_to_itself && !is_delete && !is_gone;
    }
  }
  return undone;
}

}  // namespace lockstep::engine
