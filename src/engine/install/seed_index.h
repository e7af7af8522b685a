#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "engine/install/seed_history.h"
#include "engine/transaction/unit_of_work.h"
#include "model/artifact/artifact.h"

namespace lockstep::engine {

struct Seed {
  const model::ObjectSchema* object = nullptr;
  const json::Value* record = nullptr;
  std::size_t number = 0;  // Within its set, from 1.
  std::string id;
  bool is_new = false;  // Otherwise it overwrites a row.
  bool is_refused = false;
};

// Decides which row each seed record stands for, before any is written, so that references may point forwards.
// Calls suspend.
class SeedIndex {
 public:
  // The rows will be `owner`'s, who may not have signed up yet. All four, and the sets, must outlive this.
  SeedIndex(const catalog::Catalog& catalog, UnitOfWork& unit, const auth::Principal& owner, SeedHistory& history)
      : catalog_(catalog), unit_(unit), owner_(owner), history_(history) {}

  // For sets that an earlier install loaded, though the history does not know of it. Call it before place().
  void assume_loaded(const std::vector<model::SeedSet>& sets);

  // The records to write, with referenced objects first. Adds a line to `notes` for each set that cannot be loaded.
  std::vector<Seed> place(const std::vector<model::SeedSet>& sets, std::vector<std::string>& notes);

  // Turns natural keys into ids. One that names no row becomes null, and is added to `unknown`.
  json::Value resolve(const model::FieldSchema& field, const json::Value& value, std::vector<std::string>& unknown);

  // For a new row that is refused. True if resolve() has given its id out.
  bool withdraw(const Seed& seed);

 private:
  using Key = std::vector<model::Cell>;
  using Row = std::pair<std::string, std::string>;  // An object, and an id or a key.

  void place_set(const model::SeedSet& set, const model::ObjectSchema& object, std::vector<Seed>& seeds);
  bool was_loaded(const model::ObjectSchema& object, const std::string& seed);
  SeedHistory::State state_of(const model::ObjectSchema& object, const std::string& seed, const std::string& id);
  Key key_of(const model::SeedSet& set, const model::ObjectSchema& object, const json::Value& record);
  model::Cell row_of(const model::SeedSet& set, const model::ObjectSchema& object, const std::string& own, Key key);
  std::string identity_of(const model::SeedSet& set, const json::Value& record, bool has_key) const;
  model::Cell id_for(const std::string& target, const std::string& key);
  model::Cell look_up(const model::ObjectSchema& object, const std::vector<std::string>& fields, const Key& key);

  const catalog::Catalog& catalog_;
  UnitOfWork& unit_;
  const auth::Principal& owner_;
  SeedHistory& history_;
  std::set<Row> unrecorded_;
  std::map<std::string, std::string> key_fields_;                                         // By object.
  std::map<std::tuple<std::string, std::vector<std::string>, Key>, std::string> placed_;  // Ids, by object and key.
  std::map<Row, std::string> natural_keys_;
  std::map<std::string, int> repeats_;
  std::set<Row> given_out_;
  std::set<Row> withdrawn_;
};

}  // namespace lockstep::engine
