#include "engine/install/seed_history.h"

#include <algorithm>

#include "base/crypto.h"
#include "engine/metadata/seed_table.h"
#include "engine/records/record_json.h"
#include "engine/records/row_locks.h"
#include "json/parse.h"
#include "json/write.h"
#include "sql/modify.h"

namespace lockstep::engine {
namespace {

// In place of digests, for a row that was edited or deleted before any were taken.
constexpr const char* kNoDigests = "null";

// A summary, and the stamps that move with it, change without an edit of the record.
json::Object digests_of(const model::ObjectSchema& object, const plan::Record& row) {
  std::vector<json::Member> digests;
  for (const model::FieldSchema& field : object.fields) {
    if (!field.is_stored() || field.summary || (field.role != model::Role::none && field.role != model::Role::owner))
      continue;
    // As a read gives it, which is the same on both stores.
    const json::Value value = field.storage == model::Storage::secret ? json::Value(row[field]) : row(field);
    digests.push_back({field.name, base::hex(base::sha256(json::to_string(value)).substr(0, 8))});
  }
  return json::Object(std::move(digests));
}

}  // namespace

std::optional<plan::Record> lock_row(UnitOfWork& unit, const model::ObjectSchema& object, const std::string& id) {
  const plan::Targets target{&object, plan::Operation::update, plan::equals(object.id(), id)};
  const store::Rows rows = unit.send({sql::lock_targets(target, unit.dialect())}).front();
  if (rows.empty()) return std::nullopt;
  return read_stored(object, rows[0], 1);
}

std::optional<std::string> SeedHistory::row_of(const model::ObjectSchema& object, const std::string& seed) {
  const auto& rows = known(object).rows;
  const auto found = rows.find(seed);
  return found != rows.end() ? std::optional(found->second) : std::nullopt;
}

SeedHistory::State SeedHistory::state_of(const model::ObjectSchema& object, const std::string& id) {
  const std::optional<plan::Record> row = lock_row(unit_, object, id);
  if (!row) return State::deleted;
  const auto [first, last] = known(object).digests.equal_range(id);
  const json::Object now = digests_of(object, *row);
  const auto is_as_left = [&](const auto& entry) {
    const json::Value then = json::try_parse(entry.second).value_or(nullptr);
    // A field that was added or removed since is no edit.
    return then.is_object() && std::ranges::all_of(now, [&](const json::Member& field) {
             return then[field.key].is_null() || then[field.key] == field.value;
           });
  };
  return first == last || std::any_of(first, last, is_as_left) ? State::untouched : State::edited;
}

SeedHistory::State SeedHistory::state_by_stamps(const model::ObjectSchema& object, const std::string& id) {
  const std::optional<plan::Record> row = lock_row(unit_, object, id);
  if (!row) return State::deleted;
  // A seed is written by nobody.
  if (const model::FieldSchema* editor = object.find(model::Role::updated_by))
    return (*row)[*editor] ? State::edited : State::untouched;
  const model::FieldSchema* created = object.find(model::Role::created_at);
  const model::FieldSchema* updated = object.find(model::Role::updated_at);
  const bool is_as_made = created != nullptr && updated != nullptr && (*row)[*created] == (*row)[*updated];
  return is_as_made ? State::untouched : State::edited;
}

void SeedHistory::note(const model::ObjectSchema& object, const std::string& seed, const std::string& id, State state) {
  noted_.insert_or_assign({object.name, seed}, Noted{&object, id, state});
}

void SeedHistory::save() {
  sql::Statements statements;
  for (const auto& [key, noted] : noted_) {
    const auto& digests = known(*noted.object).digests;
    const auto earlier = digests.find(noted.id);
    seed_table::SeededRow entry{key.second, noted.id, earlier != digests.end() ? earlier->second : kNoDigests};
    if (noted.state == State::untouched) {
      const std::optional<plan::Record> row = lock_row(unit_, *noted.object, noted.id);
      if (!row) continue;
      entry.digests = json::to_string(digests_of(*noted.object, *row));
    }
    statements.push_back(seed_table::put(key.first, entry));
  }
  if (!statements.empty()) unit_.send(statements);
}

const SeedHistory::Known& SeedHistory::known(const model::ObjectSchema& object) {
  if (const auto found = known_.find(object.name); found != known_.end()) return found->second;
  const store::Rows rows = unit_.send({seed_table::select(object.name)}).front();
  Known& all = known_[object.name];
  for (const store::Row row : rows) {
    const seed_table::SeededRow entry = seed_table::read(row);
    all.rows[entry.seed] = entry.record_id;
    all.digests.emplace(entry.record_id, entry.digests);
  }
  return all;
}

}  // namespace lockstep::engine
