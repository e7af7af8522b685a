#include "engine/seeds.h"

#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "base/crypto.h"
#include "base/error.h"
#include "engine/record_json.h"
#include "model/object_logic.h"
#include "sql/modify.h"
#include "sql/writer.h"

namespace lockstep::engine {
namespace {

using Key = std::vector<model::Cell>;

struct Seed {
  const model::SeedSet* set;
  const model::Object* object;
  const json::Value* record;
  std::size_t number;
  std::string id;
  std::optional<plan::Record> old;
  bool is_refused = false;
};

Key key_of(const model::Object& object, const std::vector<std::string>& fields, const json::Value& record) {
  Key key;
  for (const std::string& name : fields)
    key.push_back(record[name].is_null() ? std::nullopt : model::to_stored(object.find(name)->storage, record[name]));
  return key;
}

class Seeder {
 public:
  Seeder(Change& change, const View& view)
      : change_(change), transaction_(change.transaction()), secret_key_(view.secret_key()) {
    const store::Rows owner = transaction_
                                  .round({{"SELECT (SELECT id FROM sys_organization ORDER BY created_at, id LIMIT 1), "
                                           "first_admin_id FROM lockstep_installation"}})
                                  .front();
    organization_ = owner[0].text(0);
    owner_ = owner[0].text(1);
    scene_ = {base::now(), zone_of(view), organization_, owner_};
  }

  // Gives every record its id before any is written, so references may point forwards.
  void add(const model::SeedSet& set) {
    const model::Object* object = change_.object(set.object);
    const auto is_usable = [&](const std::string& name) {
      const model::Field* field = object->find(name);
      return field != nullptr && is_comparable(field->storage);
    };
    if (object == nullptr || object->system || set.key.empty() || !std::ranges::all_of(set.key, is_usable)) {
      notes_.push_back(fmt::format("the seeds of '{}' are not loaded: it is not an app's object with the key '{}'",
                                   set.object, base::join(set.key, ", ")));
      return;
    }
    std::size_t number = 0;
    for (const json::Value& record : set.records) {
      Seed seed{&set, object, &record, ++number};
      json::Object resolved = record.object();
      for (const std::string& name : set.key) resolved.set(name, resolve(*object->find(name), record[name], nullptr));
      const Key key = key_of(*object, set.key, resolved);
      seed.id = look_up(*object, set.key, key).value_or("");
      if (seed.id.empty() ? !set.inserts : !set.updates) continue;
      if (!seed.id.empty()) seed.old = stored(*object, seed.id);
      if (!seed.old) seed.id = record["id"].is_string() ? record["id"].string() : base::new_id();
      seeds_.push_back(seed);
      if (set.key.size() == 1 && key[0]) natural_keys_.try_emplace({set.object, *key[0]}, seeds_.size() - 1);
    }
  }

  std::vector<std::string> write(const std::vector<model::SeedSet>& sets) {
    for (const model::SeedSet& set : sets) {
      if (set.key.size() == 1) key_fields_.try_emplace(set.object, set.key.front());
    }
    // A refusal leaves the references to that row empty, so everything is worked out again without it.
    while (!try_writing()) {
    }
    return std::move(notes_);
  }

 private:
  bool try_writing() {
    std::vector<std::string> remarks;
    sql::Statements statements;
    std::vector<Seed*> subjects;  // Of each statement.
    bool is_clean = true;
    for (Seed& seed : seeds_) {
      if (seed.is_refused) continue;
      try {
        const plan::Write write = plan::for_seed(scene_, *seed.object, seed.id, seed.old ? &*seed.old : nullptr,
                                                 values_of(seed, remarks), secret_key_);
        for (sql::Statement& statement :
             (seed.old ? sql::render_update : sql::render_insert)(write, transaction_.dialect())) {
          statements.push_back(std::move(statement));
          subjects.push_back(&seed);
        }
      } catch (const Unavailable&) {
        throw;
      } catch (const Error& error) {
        refuse(seed, error.what());
        is_clean = false;
      }
    }
    if (!is_clean) return false;
    if (const std::optional<store::Failure> failure = transaction_.try_round(statements)) {
      if (failure->kind != store::Failure::Kind::duplicate) throw store::SqlError(*failure);
      refuse(*subjects.at(failure->statement), "Another record has the same value in a unique field.");
      return false;
    }
    notes_.insert(notes_.end(), remarks.begin(), remarks.end());
    return true;
  }

  void refuse(Seed& seed, std::string_view why) {
    seed.is_refused = true;
    notes_.push_back(fmt::format("seed {} of '{}' is not loaded: {}", seed.number, seed.object->name, why));
  }

  json::Object values_of(const Seed& seed, std::vector<std::string>& remarks) {
    json::Object values;
    for (const auto& [name, value] : seed.record->object()) {
      const model::Field* field = seed.object->find(name);
      std::vector<std::string> unknown;
      const json::Value given = model::is_expression(value) ? evaluate(*seed.record, name) : value;
      values.set(name, field == nullptr ? given : resolve(*field, given, &unknown));
      if (unknown.empty()) continue;
      remarks.push_back(fmt::format("seed {} of '{}' refers in '{}' to '{}', which does not exist; it is left empty",
                                    seed.number, seed.object->name, name, base::join(unknown, "', '")));
    }
    return values;
  }

  json::Value evaluate(const json::Value& record, const std::string& key) const {
    model::Issues issues;
    const model::ExpressionPtr expression = model::compile_expression({record, "", issues}, key, &model::user_scope());
    if (!expression) throw Error(errors::kInvalidMetadata, model::summarize(issues));
    expr::Result result = plan::Evaluation(scene_).run(*expression);
    if (result.failure) throw Error(errors::kInvalidMetadata, fmt::format("{}: {}", key, result.failure->message()));
    return std::move(result.value);
  }

  plan::Record stored(const model::Object& object, const std::string& id) {
    const plan::Targets row{&object, plan::Operation::update, plan::equals(object.id(), id)};
    return read_stored(object, transaction_.round({sql::lock_targets(row, transaction_.dialect())}).front()[0], 1);
  }

  // Turns natural keys into ids.
  json::Value resolve(const model::Field& field, const json::Value& value, std::vector<std::string>* unknown) {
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
    if (!id && unknown != nullptr) unknown->push_back(*key);
    return id;
  }

  model::Cell id_for(const std::string& target, const std::string& key) {
    if (const auto seeded = natural_keys_.find({target, key}); seeded != natural_keys_.end()) {
      const Seed& seed = seeds_[seeded->second];
      return seed.is_refused && !seed.old ? model::Cell() : seed.id;
    }
    const model::Object* object = change_.object(target);
    if (object == nullptr) return std::nullopt;
    const auto named = key_fields_.find(target);
    for (const std::string& name : {named != key_fields_.end() ? named->second : "name", std::string("id")}) {
      const model::Field* field = object->find(name);
      if (field == nullptr || field->storage != model::Storage::text) continue;
      if (model::Cell id = look_up(*object, {name}, {key})) return id;
    }
    return std::nullopt;
  }

  model::Cell look_up(const model::Object& object, const std::vector<std::string>& fields, const Key& key) {
    plan::Condition match;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!key[i]) return std::nullopt;
      match.children.push_back(plan::equals(*object.find(fields[i]), *key[i]));
    }
    sql::Writer sql(transaction_.dialect());
    const int source = sql.new_source();
    ((sql << "SELECT id FROM ").table(object, source) << " WHERE ").condition(match, source) << " ORDER BY id LIMIT 1";
    const store::Rows rows = transaction_.round({sql.finish()}).front();
    return rows.empty() ? model::Cell() : rows[0].text(0);
  }

  const Change& change_;
  store::Transaction& transaction_;
  const model::SecretKey* secret_key_;
  std::string organization_;
  std::string owner_;
  plan::Scene scene_;
  std::vector<Seed> seeds_;
  std::map<std::pair<std::string, std::string>, std::size_t> natural_keys_;  // By object and key: a place in seeds_.
  std::map<std::string, std::string> key_fields_;                            // By object.
  std::vector<std::string> notes_;
};

}  // namespace

std::vector<std::string> load_seeds(const std::vector<model::SeedSet>& sets, Change& change, const View& view) {
  if (sets.empty()) return {};
  Seeder seeder(change, view);
  std::set<std::string> seeded;
  for (const model::SeedSet& set : sets) {
    seeder.add(set);
    seeded.insert(set.object);
  }
  std::vector<std::string> notes = seeder.write(sets);
  change.refresh_summaries(seeded);
  return notes;
}

}  // namespace lockstep::engine
