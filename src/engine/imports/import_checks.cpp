#include "engine/imports/import_checks.h"

#include "engine/records/foreign_reads.h"
#include "engine/records/write_refusals.h"
#include "engine/schema/placement_rules.h"

namespace lockstep::engine {

void UniqueKeys::want(const plan::Record& record, const plan::Record* old, bool has_given_id) {
  for (KeyChange& change : changes_of(record, old, has_given_id)) {
    if (change.taken) change.finder->want(std::move(*change.taken));
  }
}

void UniqueKeys::ask(DatabaseRouter& router) {
  for (auto& [index, finder] : finders_) finder.ask(router);
}

void UniqueKeys::claim(const plan::Record& record, const plan::Record* old, bool has_given_id, ImportLedger& ledger) {
  const std::vector<KeyChange> changes = changes_of(record, old, has_given_id);
  for (const KeyChange& change : changes) {
    if (!change.taken || change.finder->holders(*change.taken, &ledger).count == 0) continue;
    std::vector<std::string> names;
    for (const model::FieldSchema* field : change.finder->fields()) names.push_back(field->name);
    refuse_duplicate(names);
  }
  for (const KeyChange& change : changes) {
    if (change.given_up) ledger.set_holders(change.finder->fields(), *change.given_up, {});
    if (change.taken) ledger.set_holders(change.finder->fields(), *change.taken, {1, record.id()});
  }
}

std::vector<UniqueKeys::KeyChange> UniqueKeys::changes_of(const plan::Record& record, const plan::Record* old,
                                                          bool has_given_id) {
  std::vector<KeyChange> changes;
  const auto add = [&](const model::Index* index) {
    const bool is_scoped = index != nullptr && index->unique == model::Uniqueness::organization;
    const model::FieldSchema* scope = is_scoped ? object_.find(model::Role::organization) : nullptr;
    const model::Cell organization = scope != nullptr ? record[*scope] : std::nullopt;
    auto finder = finders_.find({index, organization});
    if (finder == finders_.end()) {
      Fields fields;
      for (const std::string& name : index != nullptr ? index->fields : std::vector{object_.id().name})
        fields.push_back(object_.find(name));
      plan::Condition where;
      if (scope != nullptr)
        where = organization ? plan::equals(*scope, *organization) : plan::Condition{api::Operator::is_null, scope};
      finder = finders_.try_emplace({index, organization}, object_, std::move(fields), std::move(where)).first;
    }
    const Fields& fields = finder->second.fields();
    KeyChange change{&finder->second, key_of(record, fields), old != nullptr ? key_of(*old, fields) : std::nullopt};
    if (compared_key(fields, change.taken) != compared_key(fields, change.given_up))
      changes.push_back(std::move(change));
  };
  if (old == nullptr && has_given_id) add(nullptr);
  for (const model::Index& index : object_.indexes) {
    if (index.unique != model::Uniqueness::none) add(&index);
  }
  return changes;
}

void ChunkChecks::want(const plan::Write& write, bool is_update) {
  if (!write.policy.is_always()) policed_[is_update].push_back(&write);
  for (const plan::Check& check : write.checks) {
    const auto known = asked_.find({check.field, check.kind, check.target});
    if (known == asked_.end()) {
      asked_.try_emplace({check.field, check.kind, check.target}, Asked{check});
    } else {
      std::ranges::copy(check.ids, std::back_inserter(known->second.check.ids));
    }
  }
}

void ChunkChecks::ask(DatabaseRouter& router, const model::ObjectSchema& object) {
  store::Transaction& transaction = router.transaction();
  for (auto& [is_update, writes] : policed_) {
    plan::Write first{{&object}};  // Its policy stands for that of all.
    first.policy = writes.front()->policy;
    first.policy_inputs = writes.front()->policy_inputs;
    localize(router, object, first.policy);
    std::vector<const plan::Write*> judged = writes;
    judged.front() = &first;
    const store::Rows places =
        transaction.round({sql::find_outside_policy(judged, R"("its place")", transaction.dialect())}).front();
    for (const store::Row row : places) outside_policy_.insert(writes.at(static_cast<std::size_t>(row.integer(0))));
  }
  sql::Statements statements;
  std::vector<Asked*> locking;
  for (auto& [key, asked] : asked_) {
    if (is_foreign_to(*asked.check.target, object)) {
      asked.passed = find_passing_foreign(router, asked.check);
      continue;
    }
    localize(router, object, asked.check.where);
    statements.push_back(sql::find_passing(asked.check, transaction.dialect()));
    locking.push_back(&asked);
  }
  if (statements.empty()) return;
  const std::vector<store::Rows> results = transaction.round(statements);
  for (std::size_t i = 0; i < locking.size(); ++i) {
    for (const store::Row row : results[i]) locking[i]->passed.insert(row.text(0));
  }
}

void ChunkChecks::require(const plan::Write& write, const ImportLedger& ledger) const {
  if (outside_policy_.contains(&write)) refuse_outside_policy();
  std::vector<model::Cell> bad_ids(write.checks.size());
  bool has_failed = false;
  for (std::size_t i = 0; i < write.checks.size(); ++i) {
    const plan::Check& check = write.checks[i];
    const std::set<std::string>& passed = asked_.at({check.field, check.kind, check.target}).passed;
    const auto bad = std::ranges::find_if(check.ids, [&](const std::string& id) {
      return !passed.contains(id) &&
             (check.target != &write.object() || ledger.name_change(check.target->id(), id).count == 0);
    });
    if (bad == check.ids.end()) continue;
    bad_ids[i] = *bad;
    has_failed = true;
  }
  if (has_failed) refuse_checks(write, bad_ids);
}

}  // namespace lockstep::engine
