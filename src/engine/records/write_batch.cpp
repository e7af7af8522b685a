#include "engine/records/write_batch.h"

#include "engine/records/foreign_reads.h"
#include "engine/records/foreign_writes.h"
#include "engine/records/record_errors.h"
#include "engine/records/record_json.h"
#include "engine/records/record_reads.h"
#include "engine/records/write_refusals.h"
#include "json/parse.h"
#include "model/objects/placement.h"
#include "plan/system_rules.h"
#include "sql/ddl.h"
#include "sql/modify.h"
#include "sql/rollup.h"

namespace lockstep::engine {
namespace {

using api::WriteAction;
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

void check_version(const plan::Context& context, const model::ObjectSchema& object, const plan::Record& record,
                   const std::string& version) {
  const model::FieldSchema* stamp = object.find(model::Role::updated_at);
  if (stamp == nullptr)
    throw api::validation_failed("expectedVersion", "This external table has no updated_at to compare.");
  const auto current = base::parse_instant(record[*stamp].value_or(""));
  if (current && current == base::parse_instant(version)) return;
  const json::Value shown = json::parse(record_json(context, plan::readable_shape(context, object), record));
  throw api::Refusal(errors::kConcurrentUpdate, "The record has changed since the version that you sent.",
                     {{"currentVersion", shown["updated_at"]}, {"currentRecord", shown}});
}

sql::Statements log_activity(const plan::Context& context, const model::ObjectSchema& object, const plan::Record* old,
                             const plan::Record* now) {
  sql::Statements statements;
  for (const plan::Activity& entry : plan::activity_of(object, old, now))
    statements.push_back(sql::insert_activity(context, object, entry));
  return statements;
}

}  // namespace

Locked::Locked(const model::ObjectSchema& object, const store::Row& row)
    : record(read_stored(object, row, 1)), is_permitted(row.flag(0)) {}

WriteBatch::WriteBatch(UnitOfWork& unit, const plan::Context& context, std::span<const api::WriteRequest> writes,
                       std::size_t& reached)
    : unit_(unit), context_(context), writes_(writes), reached_(reached), stale_summaries_(context.catalog) {}

std::vector<Written> WriteBatch::commit(plan::Creation creation) {
  if (writes_.empty()) return {};
  apply_all(creation);
  if (is_light()) unit_.transaction().join_group();
  send(sql::render_refresh(stale_summaries_, unit_.dialect()), true);
  return std::move(written_);
}

// Whether it is one write that has sent nothing yet, and whose cost is bounded. Then it may share its commit.
bool WriteBatch::is_light() {
  if (writes_.size() > 1 || savepoint_ || unit_.is_open()) return false;
  const model::ObjectSchema* object = context_.catalog.object(writes_.front().object);
  const auto is_foreign = [](const model::ObjectSchema* one) {
    return one != nullptr && !model::datasource_of(*one).empty();
  };
  const auto leads_to_foreign = [&](const model::FieldSchema& field) {
    return field.is_reference() && field.role == model::Role::none &&
           is_foreign(context_.catalog.object(field.reference));
  };
  return object != nullptr && !object->system && !is_foreign(object) &&
         std::ranges::none_of(object->fields, leads_to_foreign) && stale_summaries_.of(*object).empty();
}

// The others in its group would wait for its hooks.
void WriteBatch::offer_update_to_group(const api::WriteRequest& write) {
  if (write.action != WriteAction::update || !is_light()) return;
  const HookCalls hooks(unit_, context_, *context_.catalog.object(write.object), "Update", kNothingQueued);
  if (!hooks.has_before() && !hooks.has_after()) unit_.transaction().join_group(write.object + " " + write.id.value());
}

std::vector<Written> WriteBatch::attempt() {
  if (writes_.empty()) return {};
  Savepoint& savepoint = savepoint_.emplace(unit_);
  try {
    apply_all(plan::Creation::plain);
    sql::Statements last = sql::render_refresh(stale_summaries_, unit_.dialect());
    last.push_back(Savepoint::release());
    send(std::move(last));
  } catch (const Unavailable&) {
    throw;
  } catch (const Error&) {
    savepoint.roll_back();
    throw;
  }
  return std::move(written_);
}

void WriteBatch::apply_all(plan::Creation creation) {
  reached_ = 0;
  for (; reached_ < writes_.size(); ++reached_) unit_.will_write(context_.catalog.object(writes_[reached_].object));
  reached_ = 0;
  lock_in_one_order();
  for (; reached_ < writes_.size(); ++reached_) {
    try {
      apply(writes_[reached_], creation);
    } catch (const Unavailable&) {
      throw;
    } catch (const Error&) {
      if (!queued_.empty()) send({});  // The database may refuse an earlier write.
      throw;
    }
  }
  --reached_;
}

// Two batches that update the same objects in opposite orders would deadlock. Refusals are left to each write's turn.
void WriteBatch::lock_in_one_order() {
  if (writes_.size() == 1 || unit_.dialect() != sql::Dialect::postgres) return;
  std::map<std::string_view, std::vector<std::string>> ids;
  for (const api::WriteRequest& write : writes_) {
    if (write.action == WriteAction::update && write.id) ids[write.object].push_back(*write.id);
  }
  if (ids.size() < 2) return;
  sql::Statements locks;
  for (auto& [object, of_object] : ids) {
    try {
      plan::Targets targets = plan::for_targets(context_, object, std::move(of_object), Operation::update);
      targets.permitted = {};
      locks.push_back(sql::lock_targets(targets, unit_.dialect()));
    } catch (const Error&) {
      return;
    }
  }
  send(std::move(locks));
}

void WriteBatch::apply(const api::WriteRequest& write, plan::Creation creation) {
  if (write.action != WriteAction::create && !write.id) {
    throw api::validation_failed("id", "An update or a delete needs the id of its record.");
  }
  // Its rules, hooks and reply may read a summary that an earlier write has changed.
  if (write.action != WriteAction::create && stale_summaries_.has_parents_in(write.object)) flush();
  if (write.action == WriteAction::remove) return remove(write);

  json::Value linked;
  if (write.has_links) {
    std::vector<std::string> ids;
    for (const Written& earlier : written_) ids.push_back(earlier.id);
    linked = api::with_links(write.data, ids);
  }
  const json::Value& data = write.has_links ? linked : write.data;
  // Rows that do not exist yet cannot be locked in one order, so bulk upserts of one object take turns.
  if (write.action == WriteAction::upsert && writes_.size() > 1 && unit_.dialect() == sql::Dialect::postgres &&
      !std::exchange(has_turn_, true)) {
    queue_.push_back({"SELECT pg_advisory_xact_lock(hashtext('lockstep upsert'), hashtext($1))", {write.object}});
  }
  if (write.action != WriteAction::create) {
    lock(write, Operation::update);
    const bool exists = locked_.at({write.object, Operation::update, write.id.value()}).has_value();
    if (exists || write.action == WriteAction::update) {
      const plan::Record old = claim(write, Operation::update);
      return save(write, plan::draft_update(context_, *context_.catalog.object(write.object), old, data.object()));
    }
  }
  save(write, plan::draft_create(context_, write.object, data, creation));
}

void WriteBatch::save(const api::WriteRequest& write, plan::PendingWrite pending) {
  const auto flush_queue = [this] { flush(); };
  HookCalls hooks(unit_, context_, *pending.object, pending.old != nullptr ? "Update" : "Insert", flush_queue);
  const std::size_t script_writes = unit_.script_writes();
  hooks.before_write(pending);
  std::optional<plan::Record> changed;
  if (pending.old != nullptr && unit_.script_writes() != script_writes) {
    lock(write, Operation::update);
    pending.old = &changed.emplace(claim(write, Operation::update, false));
  }

  const plan::Record* old = pending.old;
  const json::Object input = hooks.has_after() ? pending.values : json::Object();
  const bool reuses_id = old == nullptr && !pending.values["id"].is_null() && !pending.object->system;
  plan::Write plan = plan::for_draft(context_, std::move(pending));
  const model::ObjectSchema& object = plan.object();
  const model::ExternalTable* external = model::external_table(object);
  if (external != nullptr && external->has_integer_key && reuses_id && !base::parse_integer(plan.id)) {
    throw api::validation_failed("id", "The ids of this external table are whole numbers.");
  }
  if (external != nullptr && !queue_.empty()) flush();  // It may refer to what is queued.
  judge_foreign_checks(unit_.router(), plan);
  stale_summaries_.note(plan, old);
  // A record that was deleted by plain SQL has left its belongings behind.
  sql::Statements statements;
  if (reuses_id) statements = forget_records(unit_.router(), object, {plan.id});
  const plan::Record outcome = plan.outcome(old);
  append(statements, log_activity(context_, plan.object(), old, &outcome));
  append(statements, (old != nullptr ? sql::render_update : sql::render_insert)(plan, unit_.dialect()));
  enqueue(std::move(statements), std::move(plan));
  if (!hooks.has_after() && external == nullptr) return;
  flush();  // An external table may choose the id itself.
  if (external != nullptr && old == nullptr && !reuses_id) forget_records(unit_.router(), object, {written_.back().id});
  if (hooks.has_after()) hooks.after_write(input, old, plan::Record(last_stored_.value()));
}

void WriteBatch::remove(const api::WriteRequest& write) {
  const model::ObjectSchema& object = plan::open_object(context_, write.object, Operation::remove);
  const std::string& id = write.id.value();
  if (!base::is_storable(id)) throw record_not_found(write.object, id);
  const auto flush_queue = [this] { flush(); };
  HookCalls hooks(unit_, context_, object, "Delete", flush_queue);
  if (hooks.has_before()) {
    lock(write, Operation::remove);
    hooks.before_delete(claim(write, Operation::remove));
  }

  // The rows that point at the record are looked for in the round that locks it, and again if a hook may have written.
  ToDelete to_delete;
  std::optional<Deletion> deletion;
  std::optional<plan::Record> old;
  do {
    deletion.emplace(context_, object, id, stale_summaries_, unit_.router());
    const std::vector<Rows> dependents = lock(write, Operation::remove, deletion->next_round());
    old = claim(write, Operation::remove, !old && !hooks.has_before());
    if (object.system) plan::check_system_delete(context_, object, *old);
    to_delete.insert_or_assign({object.name, id}, *old);
    explore(*deletion, dependents);
  } while (announce_cascade(*deletion, to_delete));

  stale_summaries_.note(object, &*old, nullptr);
  sql::Statements statements = deletion->finish();
  append(statements, log_activity(context_, object, &*old, nullptr));
  // Assignments hold a position's name and not its id, so no reference leads to them.
  if (object.name == "sys_position") {
    statements.push_back({"DELETE FROM sys_user_position WHERE position = $1", {(*old)[*object.find("name")]}});
  }
  if (deletion->reaches_other_rows()) locked_.clear();
  enqueue(std::move(statements), std::nullopt);
  for (const auto& [key, record] : to_delete) {
    if (!deletion->will_delete(key.first, key.second)) continue;
    HookCalls(unit_, context_, *context_.catalog.object(key.first), "Delete", flush_queue).after_delete(record);
  }
}

void WriteBatch::explore(Deletion& deletion, std::span<const Rows> first) {
  deletion.take_results(first);
  for (sql::Statements more = deletion.next_round(); !more.empty(); more = deletion.next_round()) {
    deletion.take_results(send(std::move(more)));
  }
}

// Runs the before hooks of the rows that a cascade has newly reached. True if one of them used `ctx.api`.
bool WriteBatch::announce_cascade(const Deletion& deletion, ToDelete& to_delete) {
  bool has_flushed = false;
  const auto flush_queue = [&] {
    has_flushed = true;
    flush();
  };
  for (const auto& [name, ids] : deletion.to_delete()) {
    const model::ObjectSchema& object = *context_.catalog.object(name);
    HookCalls hooks(unit_, context_, object, "Delete", flush_queue);
    if (!hooks.has_before() && !hooks.has_after()) continue;
    std::vector<std::string> unseen;
    for (const std::string& id : ids) {
      if (!to_delete.contains({name, id})) unseen.push_back(id);
    }
    if (unseen.empty()) continue;
    const plan::Targets targets{&object, Operation::remove, plan::one_of(object.id(), std::move(unseen))};
    const Rows rows = send({sql::lock_targets(targets, unit_.dialect())}).front();
    for (const store::Row row : rows) {
      hooks.before_delete(to_delete.try_emplace({name, row.text(1)}, read_stored(object, row, 1)).first->second);
    }
  }
  return has_flushed;
}

// Makes sure that the write's row is in locked_, and gives the results of `more`. The rows of later writes of the same
// kind are locked with the first, in one order, so that two bulk writes do not deadlock.
std::vector<Rows> WriteBatch::lock(const api::WriteRequest& write, Operation operation, sql::Statements more) {
  if (locked_.contains({write.object, operation, write.id.value()})) {
    return more.empty() ? std::vector<Rows>() : send(std::move(more));
  }
  const bool is_first = gathered_.emplace(write.object, write.action).second;
  std::vector<std::string> ids;
  for (const api::WriteRequest& later : writes_.subspan(reached_, is_first ? std::dynamic_extent : 1)) {
    if (later.id && later.action == write.action && later.object == write.object) ids.push_back(*later.id);
  }
  plan::Targets targets = plan::for_targets(context_, write.object, ids, operation);
  localize(unit_.router(), *targets.object, targets.permitted);
  offer_update_to_group(write);
  more.insert(more.begin(), sql::lock_targets(targets, unit_.dialect()));
  std::vector<Rows> results = send(std::move(more));
  for (const std::string& id : ids) locked_[{write.object, operation, id}].reset();
  for (const store::Row row : results.front())
    locked_[{write.object, operation, row.text(1)}].emplace(*targets.object, row);
  results.erase(results.begin());
  return results;
}

// The locked row must exist, be the caller's to change, and have the version.
plan::Record WriteBatch::claim(const api::WriteRequest& write, Operation operation, bool checks_version) const {
  const std::optional<Locked>& row = locked_.at({write.object, operation, write.id.value()});
  if (!row) throw record_not_found(write.object, write.id.value());
  if (!row->is_permitted) refuse_row_access();
  if (write.version && checks_version)
    check_version(context_, *context_.catalog.object(write.object), row->record, *write.version);
  return row->record;
}

void WriteBatch::enqueue(sql::Statements statements, std::optional<plan::Write> plan) {
  const api::WriteRequest& write = writes_[reached_];
  const std::string& id =
      written_.emplace_back(plan ? Written{plan->id, "", plan->dropped} : Written{write.id.value()}).id;
  if (!locked_.empty()) {
    for (const Operation operation : {Operation::update, Operation::remove})
      locked_.erase({write.object, operation, id});
  }
  append(queue_, std::move(statements));
  queued_.push_back({reached_, queue_.size(), std::move(plan)});
}

// A script is about to read or write. It must see what is queued, and may change any row.
void WriteBatch::flush() {
  locked_.clear();
  sql::Statements refresh = sql::render_refresh(stale_summaries_, unit_.dialect());
  stale_summaries_.clear();
  if (!queue_.empty() || !refresh.empty() || (savepoint_ && !savepoint_->is_set())) send(std::move(refresh));
}

// Sends the queue and then `more`, and gives the results of `more`.
std::vector<Rows> WriteBatch::send(sql::Statements more, bool commits) {
  const std::vector<Queued> sent = std::exchange(queued_, {});
  sql::Statements round = savepoint_ ? savepoint_->set() : sql::Statements();
  const std::size_t opening = round.size();
  append(round, std::exchange(queue_, {}));
  const auto before_more = std::ssize(round);
  append(round, std::move(more));
  std::vector<Rows> results;
  try {
    results = commits ? unit_.commit(round) : unit_.send(round);
  } catch (const store::SqlError& error) {
    Failure failure = error.failure();
    failure.statement -= std::min(opening, failure.statement);
    explain(failure, sent);
    if (const model::ObjectSchema* object = context_.catalog.object(writes_[reached_].object))
      explain_external(*object, failure);
    throw;
  }
  for (const auto& [index, end, plan] : sent) {
    if (!plan) continue;
    const Rows& returned = results[opening + end - 1];
    if (returned.empty()) {
      reached_ = index;
      throw Error(errors::kValidationFailed, "The table's own triggers or rules passed over this write.");
    }
    last_stored_ = read_stored(plan->object(), returned[0], 0);
    written_[index].id = (*last_stored_)[plan->object().id()].value_or(plan->id);
    written_[index].record = record_json(context_, plan->reply, *last_stored_);
  }
  results.erase(results.begin(), results.begin() + before_more);
  return results;
}

// Finds the write whose statement failed, and throws its Error if there is one.
void WriteBatch::explain(const Failure& failure, const std::vector<Queued>& sent) {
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
