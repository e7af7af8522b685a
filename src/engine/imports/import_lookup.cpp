#include "engine/imports/import_lookup.h"

#include "engine/records/foreign_reads.h"
#include "json/parse.h"
#include "json/write.h"

namespace lockstep::engine {
namespace {

std::string text_of(const Fields& fields, const sql::Key& key) {
  std::string text;
  for (std::size_t i = 0; i < fields.size(); ++i)
    (text.append(fields[i]->name) += ' ').append(key[i].value_or("")) += '\0';
  return text;
}

}  // namespace

const Holders* ImportLedger::holders(const Fields& fields, const sql::Key& key) const {
  const std::string text = text_of(fields, key);
  for (const ImportLedger* layer = this; layer != nullptr; layer = layer->under_) {
    if (const auto own = layer->keys_.find(text); own != layer->keys_.end()) return &own->second;
  }
  return nullptr;
}

// The field comes twice, which no index has, to keep names apart from unique keys.
Holders ImportLedger::name_change(const model::FieldSchema& field, const std::string& name) const {
  const Holders* change = holders({&field, &field}, {name, {}});
  return change != nullptr ? *change : Holders();
}

void ImportLedger::change_name(const model::FieldSchema& field, const std::string& name, const Holders& change) {
  const Holders earlier = name_change(field, name);
  set_holders({&field, &field}, {name, {}}, {earlier.count + change.count, change.id.empty() ? earlier.id : change.id});
}

void ImportLedger::set_holders(const Fields& fields, const sql::Key& key, Holders holders) {
  keys_[text_of(fields, key)] = std::move(holders);
}

bool ImportLedger::recall(const model::ObjectSchema& object, const std::string& id, plan::Record& record) const {
  const auto own = records_.find(id);
  if (own == records_.end()) return under_ != nullptr && under_->recall(object, id, record);
  const json::Value cells = json::parse(own->second);
  for (const auto& [name, cell] : cells.object()) {
    if (const model::FieldSchema* field = object.find(name)) record[*field] = cell.string();
  }
  return true;
}

void ImportLedger::remember(const model::ObjectSchema& object, const plan::Record& record) {
  json::Object cells;
  for (const model::FieldSchema& field : object.fields) {
    if (record[field]) cells.set(field.name, record[field]);
  }
  records_[record.id()] = json::to_string(std::move(cells));
}

void ImportLedger::absorb(ImportLedger&& other) {
  for (auto& [key, holders] : other.keys_) keys_[key] = std::move(holders);
  for (auto& [id, record] : other.records_) records_[id] = std::move(record);
}

void KeyFinder::ask(DatabaseRouter& router) {
  if (found_.empty()) return;
  std::vector<sql::Key> keys;
  for (const auto& [key, holders] : found_) keys.push_back(key);
  localize(router, *object_, where_);
  const std::vector<store::Rows> results =
      router.read(*object_, {sql::find_keys(*object_, fields_, keys, where_, router.dialect_of(*object_))});
  for (const store::Row row : results.front()) {
    sql::Key key;
    while (key.size() < fields_.size()) key.emplace_back(row[2 + key.size()]);
    found_[key] = {row.integer(0), row.text(1)};
  }
}

Holders KeyFinder::holders(const sql::Key& key, const ImportLedger* ledger) const {
  if (const Holders* noted = ledger != nullptr ? ledger->holders(fields_, key) : nullptr) return *noted;
  const auto found = found_.find(key);
  return found == found_.end() ? Holders() : found->second;
}

std::optional<sql::Key> key_of(const plan::Record& record, const Fields& fields) {
  sql::Key key;
  for (const model::FieldSchema* field : fields) {
    if (!key.emplace_back(record[*field])) return std::nullopt;
  }
  return key;
}

ReferenceFinder::ReferenceFinder(const plan::Context& context, const model::FieldSchema& reference,
                                 const ImportLedger* ledger)
    : ledger_(ledger) {
  const model::ObjectSchema* target = context.catalog.object(reference.reference);
  if (target == nullptr) return;
  finders_.emplace_back(*target, Fields{&target->id()}, plan::tenant_rows(context, *target));
  if (plan::readable_target(context, reference) == nullptr) return;
  for (const model::FieldSchema* name : plan::name_fields(context, reference, *target)) {
    finders_.emplace_back(*target, Fields{name}, plan::permitted_rows(context, *target, plan::Operation::get));
  }
}

void ReferenceFinder::ask(DatabaseRouter& router) {
  for (KeyFinder& finder : finders_) {
    for (const auto& [text, holders] : found_) {
      if (holders.count == 0 && base::is_storable(text)) finder.want({text});
    }
    finder.ask(router);
    for (auto& [text, holders] : found_) {
      if (holders.count > 0) continue;
      holders = finder.holders({text}, nullptr);
      const Holders change = ledger_ != nullptr ? ledger_->name_change(*finder.fields().front(), text) : Holders();
      holders = {std::max<std::int64_t>(0, holders.count + change.count), holders.id.empty() ? change.id : holders.id};
    }
  }
}

Fields ReferenceFinder::fields() const {
  Fields all;
  for (const KeyFinder& finder : finders_) all.push_back(finder.fields().front());
  return all;
}

}  // namespace lockstep::engine
