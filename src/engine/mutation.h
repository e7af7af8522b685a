#pragma once

#include <map>
#include <span>

#include "api/writes.h"
#include "engine/gate.h"
#include "plan/rollup.h"

namespace lockstep::engine {

struct Written {
  std::string id;
  std::string record;  // A JSON object. Empty for a delete.
  std::vector<std::string> dropped;
};

// A row that sql::lock_targets() gave.
struct Locked {
  Locked(const model::Object& object, const store::Row& row);

  plan::Record record;
  bool is_permitted;
};

// Writing an object that replicas keep in their catalogs is a metadata change.
store::Lock lock_for(const model::Object* object);

// Record writes in one transaction, in their order, each as if it were alone. Statements wait in a queue until an
// answer is needed, so any number of creates take one round trip, and any number of updates of one object take two.
class Mutation {
 public:
  // All must outlive this. `reached` follows the write that is being judged, so after an Error it says whose it is.
  Mutation(View& view, const plan::Context& context, std::span<const api::Write> writes, std::size_t& reached);

  // Suspends. Throws the Error of the first write that is refused.
  std::vector<Written> commit(plan::Creation creation = plan::Creation::plain);

 private:
  using RowKey = std::tuple<std::string, plan::Operation, std::string>;  // Object, purpose and id.

  // The statements of one write, which end before `end` in the queue.
  struct Queued {
    std::size_t index;
    std::size_t end;
    std::optional<plan::Write> plan;  // Nothing for a delete.
  };

  void apply(const api::Write& write, plan::Creation creation);
  void update(const api::Write& write, const plan::Record& old, const json::Object& data);
  void remove(const api::Write& write);

  std::vector<store::Rows> lock(const api::Write& write, plan::Operation operation, sql::Statements more = {});
  const plan::Record& claim(const api::Write& write, plan::Operation operation) const;

  void enqueue(sql::Statements statements, std::optional<plan::Write> plan);
  std::vector<store::Rows> send(sql::Statements more, bool commits = false);
  void explain(const store::Failure& failure, const std::vector<Queued>& sent);

  View& view_;
  const plan::Context& context_;
  const std::span<const api::Write> writes_;
  std::size_t& reached_;

  store::Transaction* transaction_ = nullptr;
  sql::Statements queue_;
  std::vector<Queued> queued_;
  std::map<RowKey, std::optional<Locked>> locked_;  // Rows that nothing queued has touched. Nothing for a missing one.
  plan::Outdated outdated_;
  std::vector<Written> written_;
};

}  // namespace lockstep::engine
