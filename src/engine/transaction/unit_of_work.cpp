#include "engine/transaction/unit_of_work.h"

namespace lockstep::engine {
namespace {

// Well under the usual limit on idling, for the sake of a busy machine.
constexpr std::chrono::seconds kShortTransaction{1};

}  // namespace

// Writing an object that replicas keep in their catalogs is a metadata change.
void UnitOfWork::will_write(const model::ObjectSchema* object) {
  if (object != nullptr) router_.enter(*object);
  if (object == nullptr || !object->system) return;
  view_.set_off_log(false);
  writes_system_object_ = true;
  if (!object->system->in_catalog) return;
  if (depth_ > 0)
    throw Error(errors::kPermissionDenied, "A script cannot change metadata, such as '" + object->name + "'.");
  router_.set_lock(store::Lock::exclusive);
}

std::vector<store::Rows> UnitOfWork::send(const sql::Statements& statements) { return transaction().round(statements); }

std::vector<store::Rows> UnitOfWork::commit(const sql::Statements& statements) {
  transaction();
  return router_.commit(statements);
}

store::Transaction& UnitOfWork::transaction() {
  if (!is_open()) {
    view_.set_off_log(!writes_system_object_);
    opened_ = net::Clock::now();
  }
  return router_.transaction();
}

void UnitOfWork::finish() {
  if (is_open() && !router_.has_committed()) router_.commit({});
}

void UnitOfWork::expect_wait(std::chrono::milliseconds wait) {
  if (!is_open() || allows_long_waits_ || dialect() != sql::Dialect::postgres) return;
  allows_long_waits_ = net::after(wait) > opened_ + kShortTransaction;
  if (allows_long_waits_) send({allow_idling()});
}

sql::Statements Savepoint::set() {
  return std::exchange(is_set_, true) ? sql::Statements() : sql::Statements{{"SAVEPOINT script"}};
}

void Savepoint::roll_back() {
  unit_->deferred().resize(deferred_);
  unit_->router().afterwards().resize(afterwards_);
  if (!std::exchange(is_set_, false)) return;
  unit_->send({sql::once("ROLLBACK TO SAVEPOINT script"), sql::once("RELEASE SAVEPOINT script")});
  unit_->allows_long_waits_ = false;  // That may have been set since.
}

}  // namespace lockstep::engine
