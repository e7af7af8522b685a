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

void SeedIndex::place_set(const model::SeedSet& set, const model::ObjectSchema& object, std::vector<Seed>& seeds) {
  std::size_t number = 0;
  for (const json::Value& record : set.records) {
    Seed seed{&object, &record, ++number};
    const Key key = key_of(set, object, record);
    if (set.matches && !key.empty()) {
      const auto earlier = placed_.find({set.object, set.key, key});
      seed.id = earlier != placed_.end() ? earlier->second : row_of(set, object, record, key).value_or("");
    }
    bool is_written = set.updates;
    if (seed.id.empty()) {
      if (!set.inserts) continue;
      const std::string identity = identity_of(set, record, !key.empty());
      seed.id = id_for_record(record, identity, record["id"].is_string() ? 0 : repeats_[identity]++);
      is_written = seed.is_new = !look_up(object, {"id"}, {seed.id});
    }
    if (!key.empty()) placed_.try_emplace({set.object, set.key, key}, seed.id);
    if (key.size() == 1) natural_keys_.try_emplace({set.object, key.front().value_or("")}, seed.id);
    if (is_written) seeds.push_back(std::move(seed));
  }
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
model::Cell SeedIndex::row_of(const model::SeedSet& set, const model::ObjectSchema& object, const json::Value& record,
                              Key key) {
  std::vector<std::string> fields = set.key;
  if (model::Cell own = look_up(object, {"id"}, {id_for_record(record, identity_of(set, record, true), 0)})) {
    fields.emplace_back("id");
    key.push_back(std::move(own));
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
