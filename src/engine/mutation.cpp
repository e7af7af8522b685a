#include "engine/mutation.h"

#include "engine/deletion.h"
#include "engine/record_json.h"
#include "engine/record_reads.h"
#include "engine/write_refusals.h"
#include "json/parse.h"
#include "plan/system_rules.h"
#include "sql/ddl.h"
#include "sql/modify.h"
#include "sql/rollup.h"

namespace lockstep::engine {
namespace {

using api::Action;
using plan::Operation;
using store::Failure;
using store::Rows;

// `outcomes` is what the checks' statement refused with.
std::vector<model::Cell> bad_ids_in(const plan::Write& write, std::string_view outcomes) {
  std::vector<model::Cell> ids;
  for (const std::string_view outcome : base::split(outcomes, ',')) {
    const auto bad = base::parse_integer(outcome);
    ids.push_back(bad ? model::Cell(write.checks.at(ids.size()).ids.at(static_cast<std::size_t>(*bad))) : std::nullopt);
  }
  return ids;
}

void check_version(const plan::Context& context, const model::Object& object, const plan::Record& record,
                   const std::string& version) {
  const auto current = base::parse_instant(record[*object.find(model::Role::updated_at)].value_or(""));
  if (current && current == base::parse_instant(version)) return;
  const json::Value shown = json::parse(record_json(plan::readable_shape(context, object), record));
  throw api::Refusal(errors::kConcurrentUpdate, "The record has changed since the version that you sent.",
                     {{"currentVersion", shown["updated_at"]}, {"currentRecord", shown}});
}

}  // namespace

Locked::Locked(const model::Object& object, const store::Row& row) : record(object), is_permitted(row.flag(0)) {
  std::size_t column = 1;
  for (const model::Field& field : object.fields) {
    if (field.is_stored()) record[field] = row[column++];
  }
}

store::Lock lock_for(const model::Object* object) {
  return object != nullptr && object->system && object->system->in_catalog ? store::Lock::exclusive
                                                                           : store::Lock::shared;
}

Mutation::Mutation(View& view, const plan::Context& context, std::span<const api::Write> writes, std::size_t& reached)
    : view_(view), context_(context), writes_(writes), reached_(reached), outdated_(context.catalog) {}

std::vector<Written> Mutation::commit(plan::Creation creation) {
  if (writes_.empty()) return {};
  for (reached_ = 0; reached_ < writes_.size(); ++reached_) {
    try {
      apply(writes_[reached_], creation);
    } catch (const Unavailable&) {
      throw;
    } catch (const Error&) {
      if (!queue_.empty()) send({});  // The database may refuse an earlier write.
      throw;
    }
  }
  --reached_;
  send(sql::render_refresh(outdated_, view_.dialect()), true);
  return std::move(written_);
}

void Mutation::apply(const api::Write& write, plan::Creation creation) {
  if (write.action != Action::create && !write.id) {
    throw api::validation_failed("id", "An update or a delete needs the id of its record.");
  }
  if (write.action == Action::remove) return remove(write);

  json::Value linked;
  if (write.has_links) {
    std::vector<std::string> ids;
    for (const Written& earlier : written_) ids.push_back(earlier.id);
    linked = api::with_links(write.data, ids);
  }
  const json::Value& data = write.has_links ? linked : write.data;
  if (write.action != Action::create) {
    lock(write, Operation::update);
    const bool exists = locked_.at({write.object, Operation::update, write.id.value()}).has_value();
    if (exists || write.action == Action::update) return update(write, claim(write, Operation::update), data.object());
  }
  plan::Write plan = plan::for_create(context_, write.object, data, creation);
  outdated_.note(plan, nullptr);
  sql::Statements statements = sql::render_insert(plan, view_.dialect());
  enqueue(std::move(statements), std::move(plan));
}

void Mutation::update(const api::Write& write, const plan::Record& old, const json::Object& data) {
  plan::Write plan = plan::for_update(context_, *context_.catalog.object(write.object), old, data);
  outdated_.note(plan, &old);
  sql::Statements statements = sql::render_update(plan, view_.dialect());
  enqueue(std::move(statements), std::move(plan));
}

void Mutation::remove(const api::Write& write) {
  const model::Object& object = plan::open_object(context_, write.object, Operation::remove);
  const std::string& id = write.id.value();
  if (!base::is_storable(id)) throw record_not_found(write.object, id);

  // The rows that point at the record are looked for in the round that locks it.
  Deletion deletion(context_, object, id, outdated_, view_.dialect());
  const std::vector<Rows> dependents = lock(write, Operation::remove, deletion.next_round());
  const plan::Record& old = claim(write, Operation::remove);
  if (object.system) plan::check_system_delete(context_, object, old);
  outdated_.note(object, &old, nullptr);
  deletion.take_results(dependents);
  for (sql::Statements more = deletion.next_round(); !more.empty(); more = deletion.next_round()) {
    deletion.take_results(send(std::move(more)));
  }
  sql::Statements statements = deletion.finish();
  // Assignments hold a position's name and not its id, so no reference leads to them.
  if (object.name == "sys_position") {
    statements.push_back({"DELETE FROM sys_user_position WHERE position = $1", {old[*object.find("name")]}});
  }
  if (deletion.reaches_other_rows()) locked_.clear();
  enqueue(std::move(statements), std::nullopt);
}

// Makes sure that the write's row is in locked_, and gives the results of `more`. The rows of later writes of the same
// kind are locked with it, in one order, so that two bulk writes do not deadlock.
std::vector<Rows> Mutation::lock(const api::Write& write, Operation operation, sql::Statements more) {
  if (locked_.contains({write.object, operation, write.id.value()})) {
    return more.empty() ? std::vector<Rows>() : send(std::move(more));
  }
  std::vector<std::string> ids;
  for (const api::Write& later : writes_.subspan(reached_)) {
    if (later.id && later.action == write.action && later.object == write.object) ids.push_back(*later.id);
  }
  const plan::Targets targets = plan::for_targets(context_, write.object, ids, operation);
  more.insert(more.begin(), sql::lock_targets(targets, view_.dialect()));
  std::vector<Rows> results = send(std::move(more));
  for (const std::string& id : ids) locked_[{write.object, operation, id}].reset();
  for (const store::Row row : results.front())
    locked_[{write.object, operation, row.text(1)}].emplace(*targets.object, row);
  results.erase(results.begin());
  return results;
}

// The locked row must exist, be the caller's to change, and have the version.
const plan::Record& Mutation::claim(const api::Write& write, Operation operation) const {
  const std::optional<Locked>& row = locked_.at({write.object, operation, write.id.value()});
  if (!row) throw record_not_found(write.object, write.id.value());
  if (!row->is_permitted) refuse_row_access();
  if (write.version) check_version(context_, *context_.catalog.object(write.object), row->record, *write.version);
  return row->record;
}

void Mutation::enqueue(sql::Statements statements, std::optional<plan::Write> plan) {
  const api::Write& write = writes_[reached_];
  const std::string& id =
      written_.emplace_back(plan ? Written{plan->id, "", plan->dropped} : Written{write.id.value()}).id;
  if (!locked_.empty()) {
    for (const Operation operation : {Operation::update, Operation::remove})
      locked_.erase({write.object, operation, id});
  }
  append(queue_, std::move(statements));
  queued_.push_back({reached_, queue_.size(), std::move(plan)});
}

// Sends the queue and then `more`, and gives the results of `more`.
std::vector<Rows> Mutation::send(sql::Statements more, bool commits) {
  if (transaction_ == nullptr) {
    store::Lock wanted = store::Lock::shared;
    for (const api::Write& write : writes_) wanted = std::max(wanted, lock_for(context_.catalog.object(write.object)));
    transaction_ = &view_.begin(wanted);
  }
  const std::vector<Queued> sent = std::exchange(queued_, {});
  sql::Statements round = std::exchange(queue_, {});
  const auto queued_count = std::ssize(round);
  append(round, std::move(more));
  std::vector<Rows> results;
  try {
    results = commits ? transaction_->commit(round) : transaction_->round(round);
  } catch (const store::SqlError& error) {
    explain(error.failure(), sent);
    throw;
  }
  for (const auto& [index, end, plan] : sent) {
    if (plan) RecordWriter(plan->reply).write(written_[index].record, results[end - 1][0]);
  }
  results.erase(results.begin(), results.begin() + queued_count);
  return results;
}

// Finds the write whose statement failed, and throws its Error if there is one.
void Mutation::explain(const Failure& failure, const std::vector<Queued>& sent) {
  const auto culprit = std::ranges::find_if(sent, [&](const Queued& queued) { return failure.statement < queued.end; });
  if (culprit == sent.end()) return;
  reached_ = culprit->index;
  const std::optional<plan::Write>& plan = culprit->plan;
  if (failure.kind == Failure::Kind::refused && failure.detail == sql::kOutsidePolicy) refuse_outside_policy();
  if (plan && failure.kind == Failure::Kind::refused) refuse_checks(*plan, bad_ids_in(*plan, failure.detail));
  if (plan && failure.kind == Failure::Kind::duplicate)
    refuse_duplicate(sql::clashing_fields(plan->object(), failure.detail));
}

}  // namespace lockstep::engine
