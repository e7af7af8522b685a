#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "engine/metadata/foreign_change.h"
#include "replica/gate.h"
#include "sql/ddl.h"
#include "store/item_change.h"

namespace lockstep::engine {

// The one door for items. Whatever changes them — a save, a publish, a delete, a rollback, a package's switch, an
// artifact — gathers its writes here, and they commit together with the DDL that they need. The rows' triggers tell
// every replica, this one included; nothing here touches a catalog.
class MetadataChange {
 public:
  // Takes the exclusive lock with its first round. `source` says in the history what made the change.
  MetadataChange(View& view, std::string source);

  store::ItemChange& items() { return items_; }
  store::Transaction& transaction() { return transaction_; }

  // The caller and the source, with a message.
  store::ItemChange::Note note(std::optional<std::string> message = {}, std::optional<repository::Op> op = {}) const;

  // Makes a valid body live. An object gets its table.
  const store::SavedItem& put_live(const repository::Ref& ref, const json::Value& body, const std::string& package_id,
                                   const store::ItemChange::Note& note);

  // Removes the live row. An object that this uncovers gets its table back.
  std::int64_t remove_live(const repository::Ref& ref, const store::ItemChange::Note& note);

  // Makes the object's table fit it.
  void fit_table(std::shared_ptr<const model::ObjectSchema> object);

  // Binds a permission set to `everyone` when it becomes a default, and unbinds it when it stops being one. In between,
  // the binding is the admins'. `body` is what the set will be. True if this unbinds it.
  bool follow_default(const std::string& set, const json::Value& body);

  // Says what a datasource will be: a valid body, or null if it goes. Its secret goes with its `credentialsRef`.
  void put_datasource(const std::string& name, const json::Value& body);

  // For an object that is no longer defined. Its table stays.
  void retire_object(const std::string& name);

  // An object as it is once this change commits. Null if there is none.
  const model::ObjectSchema* object(std::string_view name) const;

  // Brings up to date the summaries of these objects, and those over them, after rows were written to them directly.
  void refresh_summaries(const std::set<std::string>& objects);

  // Drops the table that Lockstep made for an object, if there is one and no packaged object needs it. Takes a round.
  bool drop_table(const std::string& object);

  // They run after the items' own statements.
  void add(sql::Statements statements);

  // Sends what is gathered, and keeps the transaction open. Both throw Error if the rows forbid a change of table.
  void flush();
  std::vector<store::Rows> commit();

 private:
  // Does what must commit together with an item of its type. `body` is what will be in force, or null if nothing.
  void react(const repository::Ref& ref, const json::Value* body);
  void react_to_datasource(const std::string& name, const json::Value* body);
  void react_to_object(const std::string& name, const json::Value* body);
  void react_to_permission_set(const std::string& name, const json::Value* body);

  void check_with_objects();
  std::vector<store::Rows> send(store::Then then);

  View& view_;
  store::Transaction& transaction_;
  store::ItemChange items_;
  ForeignChange sources_{view_, transaction_};
  std::string source_;
  std::map<std::string, std::shared_ptr<const model::ObjectSchema>, std::less<>> objects_;  // Null for one that goes.
  std::set<std::string> unsent_;                                    // Those of them that no round has dealt with.
  std::vector<std::pair<repository::Ref, json::Value>> unchecked_;  // Bodies that must fit the objects as they will be.
  sql::Statements statements_;
};

}  // namespace lockstep::engine
