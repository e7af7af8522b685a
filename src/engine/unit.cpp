#include "engine/unit.h"

namespace lockstep::engine {
namespace {

// Well under the usual limit on idling, for the sake of a busy machine.
constexpr std::chrono::seconds kShortTransaction{1};

const sql::Statement kAllowLongWaits{"SELECT set_config('idle_in_transaction_session_timeout', '35000', true)"};

}  // namespace

// Writing an object that replicas keep in their catalogs is a metadata change.
void Unit::will_write(const model::Object* object) {
  if (object == nullptr || !object->system) return;
  view_.set_off_log(false);
  writes_system_object_ = true;
  if (!object->system->in_catalog) return;
  if (depth_ > 0)
    throw Error(errors::kPermissionDenied, "A script cannot change metadata, such as '" + object->name + "'.");
  lock_ = store::Lock::exclusive;
}

std::vector<store::Rows> Unit::send(const sql::Statements& statements) { return transaction().round(statements); }

std::vector<store::Rows> Unit::commit(const sql::Statements& statements) { return transaction().commit(statements); }

store::Transaction& Unit::transaction() {
  if (transaction_ != nullptr) return *transaction_;
  transaction_ = &view_.begin(lock_);
  view_.set_off_log(!writes_system_object_);
  opened_ = net::Clock::now();
  return *transaction_;
}

std::vector<store::Rows> Unit::read(const sql::Statements& statements) {
  return transaction_ != nullptr ? transaction_->round(statements) : view_.query(statements);
}

void Unit::finish() {
  if (transaction_ != nullptr && !transaction_->has_committed()) transaction_->commit();
}

void Unit::expect_wait(std::chrono::milliseconds wait) {
  if (!is_open() || allows_long_waits_ || dialect() != sql::Dialect::postgres) return;
  allows_long_waits_ = net::after(wait) > opened_ + kShortTransaction;
  if (allows_long_waits_) send({kAllowLongWaits});
}

sql::Statements Savepoint::set() {
  return std::exchange(is_set_, true) ? sql::Statements() : sql::Statements{{"SAVEPOINT script"}};
}

void Savepoint::roll_back() {
  unit_->deferred().resize(deferred_);
  if (!std::exchange(is_set_, false)) return;
  unit_->send({sql::once("ROLLBACK TO SAVEPOINT script"), sql::once("RELEASE SAVEPOINT script")});
  unit_->allows_long_waits_ = false;  // That may have been set since.
}

}  // namespace lockstep::engine
