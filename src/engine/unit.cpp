#include "engine/unit.h"

namespace lockstep::engine {
namespace {

const sql::Statement kAllowLongWaits{"SELECT set_config('idle_in_transaction_session_timeout', '35000', true)"};

}  // namespace

// Writing an object that replicas keep in their catalogs is a metadata change.
void Unit::will_write(const model::Object* object) {
  if (object == nullptr || !object->system || !object->system->in_catalog) return;
  if (depth_ > 0)
    throw Error(errors::kPermissionDenied, "A script cannot change metadata, such as '" + object->name + "'.");
  lock_ = store::Lock::exclusive;
}

std::vector<store::Rows> Unit::send(const sql::Statements& statements) { return transaction().round(statements); }

std::vector<store::Rows> Unit::commit(const sql::Statements& statements) { return transaction().commit(statements); }

store::Transaction& Unit::transaction() {
  if (transaction_ != nullptr) return *transaction_;
  transaction_ = &view_.begin(lock_);
  if (allows_long_waits_) transaction_->round({kAllowLongWaits});
  return *transaction_;
}

std::vector<store::Rows> Unit::read(const sql::Statements& statements) {
  return transaction_ != nullptr ? transaction_->round(statements) : view_.query(statements);
}

void Unit::finish() {
  if (transaction_ != nullptr && !transaction_->has_committed()) transaction_->commit();
}

void Unit::allow_long_waits() {
  if (dialect() != sql::Dialect::postgres) return;
  allows_long_waits_ = true;
  if (transaction_ != nullptr) transaction_->round({kAllowLongWaits});  // A rollback to a savepoint may have undone it.
}

sql::Statements Savepoint::set() {
  return std::exchange(is_set_, true) ? sql::Statements() : sql::Statements{{"SAVEPOINT script"}};
}

void Savepoint::roll_back() {
  unit_->deferred().resize(deferred_);
  if (!std::exchange(is_set_, false)) return;
  unit_->send({sql::once("ROLLBACK TO SAVEPOINT script"), sql::once("RELEASE SAVEPOINT script")});
}

}  // namespace lockstep::engine
