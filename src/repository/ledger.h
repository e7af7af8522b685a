#pragma once

#include <map>

#include "repository/repository.h"

namespace lockstep::repository {

// The state that a log of events adds up to, and the rules for what may be logged next. It does no I/O and takes no
// lock: its owner plans an event, makes it durable, and then applies it.
class Ledger {
 public:
  // Null if there is no such item. Valid until the next apply().
  const Item* find(const Ref& ref) const;

  // A copy of the item. The second gives one only if its current version has that hash.
  std::optional<Item> get(const Ref& ref) const;
  std::optional<Item> get_by_hash(const Ref& ref, std::string_view hash) const;

  std::optional<std::string> hash_of(const Ref& ref) const;
  std::vector<Header> list(const ListFilter& filter) const;

  // Nothing if the item has that hash already. Throws Conflict.
  std::optional<Event> plan_put(const Ref& ref, std::string hash, const WriteOptions& options) const;

  // Throws Conflict.
  Event plan_remove(const Ref& ref, const WriteOptions& options) const;

  // `body` means nothing for a tombstone.
  void apply(const Event& event, json::Value body);

  // For an item whose event was read from a log, which holds no bodies. `body` must have the item's hash.
  void set_body(const Ref& ref, json::Value body);

 private:
  struct Entry {
    std::optional<Item> item;
    std::int64_t version = 0;
  };

  Event plan(Op op, const Ref& ref, std::optional<std::string> hash, const WriteOptions& options) const;

  std::map<Ref, Entry> entries_;  // A removed item stays, because its version goes on counting.
  std::map<std::string, std::int64_t> last_seq_by_org_;
};

}  // namespace lockstep::repository
