#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "store/items.h"
#include "store/transaction.h"

namespace lockstep::store {

// Writes to items, each with its history row, in one transaction that holds the exclusive lock. That lock is what
// makes the check of a parent version, and the numbering of events, exact across replicas.
// Every write to sys_metadata goes through here: the server's, and DatabaseRepository's.
class ItemChange {
 public:
  struct Current {
    std::optional<SavedItem> live;
    std::optional<SavedItem> draft;
    std::int64_t last_version = 0;

    const std::optional<SavedItem>& row(ItemState state) const { return state == ItemState::draft ? draft : live; }
  };

  // Who writes and why. Without an `op`, a put is a create or an update.
  struct Note {
    std::optional<std::string> actor;
    std::optional<std::string> message;
    std::string source;
    std::optional<repository::Op> op;
  };

  // All its rows and events get the time `now`.
  ItemChange(Transaction& transaction, base::Instant now) : transaction_(transaction), now_(now) {}

  // As the writes so far leave it. The first call for a ref takes a round; load() takes one for many.
  const Current& current(const repository::Ref& ref);
  void load(std::span<const repository::Ref> refs);

  // Throws repository::Conflict unless the row has this hash or, for nothing, does not exist.
  void require_version(const repository::Ref& ref, ItemState state, const std::optional<std::string>& hash);

  // Writes the live or the draft row. An unchanged body logs no event, unless it is being published.
  const SavedItem& put(const repository::Ref& ref, ItemState state, const json::Value& body,
                       const std::string& package_id, const Note& note);

  // Removes the live row, which must exist, and gives the seq of the tombstone.
  std::int64_t remove(const repository::Ref& ref, const Note& note);

  void discard_draft(const repository::Ref& ref);

  // Packaged rows are the artifact's, and have no history.
  void put_packaged(std::string_view type, std::string_view name, const json::Value& body,
                    const std::string& package_id);
  void remove_packaged(std::string_view type, std::string_view name);

  // Logs an event without touching a row, and gives its seq. A null body makes a tombstone.
  std::int64_t record(const repository::Ref& ref, ItemState state, const json::Value* body,
                      const std::optional<std::string>& parent_hash, const Note& note,
                      std::string_view package_id = "");

  // The writes are gathered, not sent. Whoever owns the transaction sends these with its commit.
  sql::Statements take_statements() { return std::exchange(statements_, {}); }

 private:
  Current& loaded(const repository::Ref& ref);
  void delete_row(const repository::Ref& ref, ItemState state);

  Transaction& transaction_;
  const base::Instant now_;
  std::map<repository::Ref, Current> items_;
  std::map<std::string, std::int64_t> last_seqs_;
  sql::Statements statements_;
};

}  // namespace lockstep::store
