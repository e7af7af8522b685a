#include "engine/install/seed_index.h"

#include <algorithm>

#include <fmt/core.h>

#include "base/crypto.h"
#include "json/canonical.h"
#include "model/automation/expression.h"
#include "model/objects/placement.h"
#include "sql/lookup.h"

namespace lockstep::engine {
namespace {

using Sets = std::vector<model::SeedSet>;

// Objects that refer to each other in a circle keep no set order.
void visit(const std::string& name, const Sets& sets, const catalog::Catalog& catalog, std::set<std::string>& seen,
           std::vector<const model::SeedSet*>& ordered) {
  if (std::ranges::count(sets, name, &model::SeedSet::object) == 0 || !seen.insert(name).second) return;
  if (const model::ObjectSchema* object = catalog.object(name)) {
    for (const model::FieldSchema& field : object->fields) {
      if (field.is_reference()) visit(field.reference, sets, catalog, seen, ordered);
    }
  }
  for (const model::SeedSet& set : sets) {
    if (set.object == name) ordered.push_back(&set);
  }
}

bool has_key_fields(const model::SeedSet& set, const model::ObjectSchema& object) {
  return !set.key.empty() && std::ranges::all_of(set.key, [&](const std::string& name) {
    const model::FieldSchema* field = object.find(name);
    return field != nullptr && is_comparable(field->storage);
  });
}

// The same record gets the same id at every install. So its row is loaded once, also if it has no key, or if a hook or
// a user has changed that.
std::string id_for_record(const json::Value& record, const std::string& identity, int repeat) {
  if (record["id"].is_string()) return record["id"].string();
  return base::hex(base::sha256(fmt::format("{} {}", identity, repeat)).substr(0, 8));
}

}  // namespace

std::vector<Seed> SeedIndex::place(const Sets& sets, std::vector<std::string>& notes) {
  std::set<std::string> seen;
  std::vector<const model::SeedSet*> ordered;
  for (const model::SeedSet& set : sets) {
    visit(set.object, sets, catalog_, seen, ordered);
    if (set.key.size() == 1) key_fields_.try_emplace(set.object, set.key.front());
  }
  std::vector<Seed> seeds;
  for (const model::SeedSet* set : ordered) {
    const model::ObjectSchema* object = catalog_.object(set->object);
    // The compiler fills in `name` as the key, whether or not the object has such a field.
    const bool needs_key = !set->inserts || (set->matches && set->key != std::vector<std::string>{"name"});
    if (object != nullptr && (!needs_key || has_key_fields(*set, *object))) {
      place_set(*set, *object, seeds);
    } else {
      notes.push_back(fmt::format("the seeds of '{}' are not loaded: it is not an app's object with the key '{}'",
                                  set->object, base::join(set->key, ", ")));
    }
  }
  return seeds;
}

void SeedIndex::assume_loaded(const Sets& sets) {
  std::map<std::string, int> repeats;
  for (const model::SeedSet& set : sets) {
    const model::ObjectSchema* object = catalog_.object(set.object);
    if (object == nullptr || !set.inserts) continue;
    for (const json::Value& record : set.records) {
      const bool has_key = has_key_fields(set, *object) && std::ranges::none_of(set.key, [&](const std::string& name) {
                             return record[name].is_null() || model::is_expression(record[name]);
                           });
      const std::string identity = identity_of(set, record, has_key);
      unrecorded_.emplace(set.object,
                          id_for_record(record, identity, set.matches && has_key ? 0 : repeats[identity]++));
    }
  }
}

void SeedIndex::place_set(const model::SeedSet& set, const model::ObjectSchema& object, std::vector<Seed>& seeds) {
  std::size_t number = 0;
  for (const json::Value& record : set.records) {
    Seed seed{&object, &record, ++number};
    const Key key = key_of(set, object, record);
    // Its key holds a reference to a record that was deleted since it was loaded.
    if (const std::string whole = id_for_record(record, identity_of(set, record, true), 0);
        key.empty() && !record["id"].is_string() && was_loaded(object, whole)) {
      history_.note(object, whole, history_.row_of(object, whole).value_or(whole), SeedHistory::State::edited);
      continue;
    }

    const bool is_matched = set.matches && !key.empty();
    const auto earlier = is_matched ? placed_.find({set.object, set.key, key}) : placed_.end();
    const std::string identity = identity_of(set, record, !key.empty());
    const int repeat = set.inserts && earlier == placed_.end() && !record["id"].is_string() ? repeats_[identity]++ : 0;
    const std::string name = id_for_record(record, identity, is_matched ? 0 : repeat);
    const std::optional<std::string> known = history_.row_of(object, name);

    if (earlier != placed_.end()) {
      seed.id = earlier->second;
    } else if (is_matched) {
      seed.id = row_of(set, object, known.value_or(name), key).value_or("");
      // A user's row does not take the place of one that was deleted.
      if (known && seed.id != *known) seed.id.clear();
    }
    bool is_written = set.updates && !seed.id.empty();
    if (seed.id.empty()) {
      if (!set.inserts && !known) continue;
      seed.id = known.value_or(name);
      is_written = seed.is_new = !was_loaded(object, name) && !look_up(object, {"id"}, {seed.id});
    }

    const SeedHistory::State state = state_of(object, name, seed.id);
    history_.note(object, name, seed.id, state);
    if (state == SeedHistory::State::deleted) continue;
    if (!key.empty()) placed_.try_emplace({set.object, set.key, key}, seed.id);
    if (key.size() == 1) natural_keys_.try_emplace({set.object, key.front().value_or("")}, seed.id);
    if (is_written && state == SeedHistory::State::untouched) seeds.push_back(std::move(seed));
  }
}

bool SeedIndex::was_loaded(const model::ObjectSchema& object, const std::string& seed) {
  return history_.row_of(object, seed) || unrecorded_.contains({object.name, seed});
}

// A row that this install has yet to insert is untouched.
SeedHistory::State SeedIndex::state_of(const model::ObjectSchema& object, const std::string& seed,
                                       const std::string& id) {
  if (unrecorded_.contains({object.name, seed})) return history_.state_by_stamps(object, id);
  const SeedHistory::State state = history_.state_of(object, id);
  return state == SeedHistory::State::deleted && !was_loaded(object, seed) ? SeedHistory::State::untouched : state;
}

// Empty unless the record has all of it.
SeedIndex::Key SeedIndex::key_of(const model::SeedSet& set, const model::ObjectSchema& object,
                                 const json::Value& record) {
  if (!has_key_fields(set, object)) return {};
  Key key;
  for (const std::string& name : set.key) {
    std::vector<std::string> unknown;
    const json::Value value = resolve(*object.find(name), record[name], unknown);
    if (value.is_null() || model::is_expression(value)) return {};
    if (!key.emplace_back(model::to_stored(object.find(name)->storage, value))) return {};
  }
  return key;
}

// While the record's own row exists, a user's row with the same key is never taken for it.
model::Cell SeedIndex::row_of(const model::SeedSet& set, const model::ObjectSchema& object, const std::string& own,
                              Key key) {
  std::vector<std::string> fields = set.key;
  if (look_up(object, {"id"}, {own})) {
    fields.emplace_back("id");
    key.emplace_back(own);
  }
  return look_up(object, fields, key);
}

std::string SeedIndex::identity_of(const model::SeedSet& set, const json::Value& record, bool has_key) const {
  json::Array identity{owner_.organization, set.object};
  for (const std::string& name : set.key) identity.push_back(record[name]);
  if (!has_key) identity.push_back(record);
  return json::canonical(identity);
}

json::Value SeedIndex::resolve(const model::FieldSchema& field, const json::Value& value,
                               std::vector<std::string>& unknown) {
  if (!field.is_reference() || value.is_null()) return value;
  if (value.is_array()) {
    json::Array ids;
    for (const json::Value& one : value.array()) {
      if (json::Value id = resolve(field, one, unknown); !id.is_null()) ids.push_back(std::move(id));
    }
    return ids;
  }
  const model::Cell key = model::to_stored(model::Storage::text, value);
  if (!key) return value;
  const model::Cell id = id_for(field.reference, *key);
  if (!id || withdrawn_.contains({field.reference, *id})) {
    unknown.push_back(*key);
    return {};
  }
  given_out_.emplace(field.reference, *id);
  return id;
}

bool SeedIndex::withdraw(const Seed& seed) {
  withdrawn_.emplace(seed.object->name, seed.id);
  return given_out_.contains({seed.object->name, seed.id});
}

model::Cell SeedIndex::id_for(const std::string& target, const std::string& key) {
  if (const auto seeded = natural_keys_.find({target, key}); seeded != natural_keys_.end()) return seeded->second;
  if (target == "sys_user" && key == owner_.user_id) return key;
  const model::ObjectSchema* object = catalog_.object(target);
  if (object == nullptr) return std::nullopt;
  if (!model::datasource_of(*object).empty()) return key;  // An install does not look into other databases.
  const auto named = key_fields_.find(target);
  for (const std::string& name : {named != key_fields_.end() ? named->second : "name", std::string("id")}) {
    const model::FieldSchema* field = object->find(name);
    if (field == nullptr || field->storage != model::Storage::text) continue;
    if (model::Cell id = look_up(*object, {name}, {key})) return id;
  }
  return std::nullopt;
}

model::Cell SeedIndex::look_up(const model::ObjectSchema& object, const std::vector<std::string>& fields,
                               const Key& key) {
  plan::Condition match;
  for (std::size_t i = 0; i < fields.size(); ++i)
    match.children.push_back(plan::equals(*object.find(fields[i]), key[i].value_or("")));
  const store::Rows rows = unit_.send({sql::find_first_id(object, match, unit_.dialect())}).front();
  return rows.empty() ? model::Cell() : rows.scalar_text();
}

}  // namespace lockstep::engine
