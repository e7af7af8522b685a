#include "engine/transaction/read_set.h"

#include <algorithm>
#include <functional>

#include "json/write.h"

namespace lockstep::engine {
namespace {

std::size_t hash_of(const json::Value& value) { return std::hash<std::string>()(json::to_string(value)); }

bool is_expanded(const model::FieldSchema& field, const json::Value& value) {
  return field.is_reference() && (value.is_object() || (!value.array().empty() && value.array().front().is_object()));
}

}  // namespace

void ReadSet::note(const model::ObjectSchema& object, const json::Value& record) {
  const auto [row, is_new] = rows_.try_emplace({&object, record["id"].string()});
  for (const auto& [name, value] : record.object()) {
    const model::FieldSchema* field = object.find(name);
    if (field == nullptr || !field->is_stored() || is_expanded(*field, value)) continue;
    const auto is_known = [&](const auto& seen) { return seen.first == field; };
    if (is_new || std::ranges::none_of(row->second, is_known)) row->second.emplace_back(field, hash_of(value));
  }
}

void ReadSet::check(const model::ObjectSchema& object, const plan::Record& locked) {
  if (rows_.empty()) return;
  const auto row = rows_.extract({&object, locked.id()});
  if (!row) return;
  for (const auto& [field, hash] : row.mapped()) {
    if (hash_of(locked(*field)) != hash) throw RowMoved(object.name);
  }
}

}  // namespace lockstep::engine
