#pragma once

#include <map>
#include <span>

#include "api/writes.h"
#include "engine/records/deletion.h"
#include "engine/records/hook_calls.h"

namespace lockstep::engine {

struct Written {
  std::string id;
  std::string record;  // A JSON object. Empty for a delete.
  std::vector<plan::Dropped> dropped;
};

// A row that sql::lock_targets() gave.
struct Locked {
  Locked(const model::ObjectSchema& object, const store::Row& row);

  plan::Record record;
  bool is_permitted;
};

// Record writes in one transaction, in their order, each with its hooks and as if it were alone. Statements wait in a
// queue until an answer is needed, so any number of creates take one round trip, and any number of updates of one
// object take two. After hooks, `ctx.api`, other datasources and updates of a changed summary's record add more.
class WriteBatch {
 public:
  // All must outlive this. `reached` follows the write that is being judged, so after an Error it says whose it is.
  WriteBatch(UnitOfWork& unit, const plan::Context& context, std::span<const api::WriteRequest> writes,
             std::size_t& reached);

  // Both suspend, and throw the Error of the first write that is refused. The second leaves the transaction open and,
  // after an Error, as it was.
  std::vector<Written> commit(plan::Creation creation = plan::Creation::plain);
  std::vector<Written> attempt();

 private:
  using RowKey = std::tuple<std::string, plan::Operation, std::string>;  // Object, purpose and id.

  // The rows of a delete whose objects have hooks for that, by object and id.
  using ToDelete = std::map<std::pair<std::string, std::string>, plan::Record>;

  // The statements of one write, which end before `end` in the queue.
  struct Queued {
    std::size_t index;
    std::size_t end;
    std::optional<plan::Write> plan;  // Nothing for a delete.
  };

  bool is_light();
  void offer_update_to_group(const api::WriteRequest& write);

  void apply_all(plan::Creation creation);
  void lock_in_one_order();
  void apply(const api::WriteRequest& write, plan::Creation creation);
  void save(const api::WriteRequest& write, plan::PendingWrite pending);
  void remove(const api::WriteRequest& write);
  void explore(Deletion& deletion, std::span<const store::Rows> first);
  bool announce_cascade(const Deletion& deletion, ToDelete& to_delete);

  std::vector<store::Rows> lock(const api::WriteRequest& write, plan::Operation operation, sql::Statements more = {});
  plan::Record claim(const api::WriteRequest& write, plan::Operation operation, bool checks_version = true) const;

  void enqueue(sql::Statements statements, std::optional<plan::Write> plan);
  void flush();
  std::vector<store::Rows> send(sql::Statements more, bool commits = false);
  void explain(const store::Failure& failure, const std::vector<Queued>& sent);

  UnitOfWork& unit_;
  const plan::Context& context_;
  const std::span<const api::WriteRequest> writes_;
  std::size_t& reached_;

  std::optional<Savepoint> savepoint_;
  sql::Statements queue_;
  std::vector<Queued> queued_;
  std::map<RowKey, std::optional<Locked>> locked_;  // Rows that nothing has touched since. Nothing for a missing one.
  std::set<std::pair<std::string_view, api::WriteAction>> gathered_;  // The kinds of write whose rows are all locked.
  bool has_turn_ = false;
  plan::StaleSummaries stale_summaries_;
  std::vector<Written> written_;
  std::optional<plan::Record> last_stored_;
};

}  // namespace lockstep::engine
