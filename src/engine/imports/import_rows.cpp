#include "engine/imports/import_rows.h"

#include <set>

#include <fmt/core.h>

#include "api/refusal.h"
#include "base/crypto.h"
#include "engine/imports/import_errors.h"
#include "engine/records/foreign_reads.h"
#include "engine/records/record_reads.h"
#include "engine/records/row_locks.h"
#include "engine/records/write_refusals.h"
#include "sql/modify.h"

namespace lockstep::engine {
namespace {

using Action = RowOutcome::Action;
using model::FieldSchema;

std::span<json::Value> texts_in(ImportRow& row, const FieldSchema& field) {
  json::Value* value = row.values.edit_object().find(field.name);
  if (value == nullptr) return {};
  return value->is_array() ? std::span(value->edit_array()) : std::span(value, 1);
}

// Nothing if a part of it is blank.
std::optional<sql::Key> match_key_of(const ImportRow& row, const Fields& fields) {
  sql::Key key;
  for (const FieldSchema* field : fields) {
    const json::Value& value = row.values[field->name];
    if (value.is_null()) return std::nullopt;
    key.emplace_back(plan::resolve_value(*field, value));
  }
  return key;
}

// Otherwise the new record would get another key, which a later row might match.
void require_key_is_kept(const ImportTask& task, const Fields& fields) {
  for (const FieldSchema* field : fields) {
    if (task.options.keeps(*field)) continue;
    const bool is_numbered = field->type->family == model::Family::autonumber;
    throw api::validation_failed(
        field->name, fmt::format("No record matches this row, and a new one cannot be given the read-only '{}'{}.",
                                 field->name, is_numbered ? " without `treatAsHistorical`" : ""));
  }
}

struct Match {
  std::optional<sql::Key> key;
  std::string id;
};

std::map<std::string, Locked> lock_matches(const ImportTask& task, std::vector<std::string> ids) {
  std::map<std::string, Locked> locked;
  if (ids.empty()) return locked;
  plan::Targets targets = plan::for_targets(task.context, task.object.name, std::move(ids), plan::Operation::update);
  localize(task.unit.router(), task.object, targets.permitted);
  sql::Statement statement = sql::lock_targets(targets, task.unit.dialect());
  statement.is_reusable = false;  // The table may grow a thousandfold.
  const std::vector<store::Rows> results = task.unit.send({statement});
  for (const store::Row row : results.front()) locked.try_emplace(row.text(1), task.object, row);
  return locked;
}

}  // namespace

void each_open(ImportRows& rows, base::FunctionRef<void(ImportRow&)> step) {
  std::size_t count = 0;
  for (ImportRow& row : rows) {
    if (++count % 256 == 0) net::yield();
    try {
      if (row.is_open()) step(row);
    } catch (const Unavailable&) {
      throw;
    } catch (const Error& error) {
      row.settle(Action::failed, fault_of(error));
    }
  }
}

Fields resolve_references(const ImportTask& task, const FieldSchema& field, const ImportLedger& ledger,
                          ImportRows& rows) {
  const bool is_own = field.reference == task.object.name;
  ReferenceFinder finder(task.context, field, is_own ? &ledger : nullptr);
  Fields names = finder.fields();
  each_open(rows, [&](ImportRow& row) {
    for (const json::Value& text : texts_in(row, field)) finder.want(text.string());
  });
  finder.ask(task.unit.router());
  each_open(rows, [&](ImportRow& row) {
    const std::string own_id = !is_own ? "" : row.values["id"].is_string() ? row.values["id"].string() : base::new_id();
    bool refers_to_itself = false;
    for (json::Value& text : texts_in(row, field)) {
      if (!text.is_string() || !row.is_open()) continue;
      const Holders& holders = finder.holders(text.string());
      const auto is_its_name = [&](const FieldSchema* name) { return row.values[name->name] == text; };
      if (holders.count == 1) {
        text = holders.id;
      } else if (holders.count == 0 && is_own && std::ranges::any_of(names, is_its_name)) {
        text = own_id;
        refers_to_itself = true;
      } else if (holders.count == 0 && is_own && row.pending->may_wait) {
        row.awaited = text.string();
      } else {
        row.settle(Action::failed, {holders.count == 0 ? "reference_not_found" : "reference_ambiguous", field.name,
                                    fmt::format("{}: {} records of '{}' are called '{}'.", field.label, holders.count,
                                                field.reference, text.string())});
      }
    }
    if (refers_to_itself) row.values.edit_object().set("id", own_id);
  });
  return names;
}

plan::Record read_again(const ImportTask& task, const std::string& id) {
  const plan::Targets row{&task.object, plan::Operation::update, plan::equals(task.object.id(), id)};
  const store::Rows rows = task.unit.send({sql::lock_targets(row, task.unit.dialect())}).front();
  if (rows.empty()) throw record_not_found(task.object.name, id);
  return Locked(task.object, rows[0]).record;
}

void match_rows(const ImportTask& task, const Fields& fields, const ImportLedger& ledger, ImportRows& rows) {
  const bool only_updates = task.options.mode == transfer::WriteMode::update;
  std::vector<Match> matches(rows.size());
  const auto place_of = [&](const ImportRow& row) { return static_cast<std::size_t>(&row - rows.data()); };
  std::size_t end = rows.size();
  const auto cut = [&] { rows.erase(rows.begin() + static_cast<std::ptrdiff_t>(end), rows.end()); };

  KeyFinder finder(task.object, fields, plan::permitted_rows(task.context, task.object, plan::Operation::get));
  std::set<sql::Key> seen;
  each_open(rows, [&](ImportRow& row) {
    const std::optional<sql::Key>& key = matches[place_of(row)].key = match_key_of(row, fields);
    if (key && !seen.insert(*key).second) end = std::min(end, place_of(row));
    if (key) return finder.want(*key);
    if (only_updates || task.options.skips_blank_keys) {
      row.settle(Action::skipped, {"BLANK_MATCH_KEY", "", "A field that rows are matched by is blank."});
    }
  });
  cut();
  finder.ask(task.unit.router());

  std::vector<std::string> ids;
  each_open(rows, [&](ImportRow& row) {
    Match& match = matches[place_of(row)];
    const Holders holders = match.key ? finder.holders(*match.key, &ledger) : Holders();
    if (holders.count > 1)
      throw Error(errors::kAmbiguousMatch, fmt::format("{} records match this row.", holders.count));
    if (holders.count == 1) match.id = ids.emplace_back(holders.id);
    if (holders.count == 0 && only_updates)
      row.settle(Action::skipped, {"NO_MATCH", "", "No record matches this row."});
    if (holders.count == 0 && !only_updates && match.key) require_key_is_kept(task, fields);
  });

  const std::map<std::string, Locked> locked = lock_matches(task, std::move(ids));
  each_open(rows, [&](ImportRow& row) {
    const Match& match = matches[place_of(row)];
    if (match.id.empty()) return;
    const auto found = locked.find(match.id);
    if (found != locked.end() && !found->second.is_permitted) refuse_row_access();
    row.is_imagined = found == locked.end();
    plan::Record& old = row.old.emplace(found != locked.end() ? found->second.record : plan::Record(task.object));
    // Unless a dry run imagines the record, another writer has changed its key since it was found.
    if (!ledger.recall(task.object, match.id, old) && key_of(old, fields) != match.key)
      end = std::min(end, place_of(row));
    for (const FieldSchema* field : fields) row.values.edit_object().erase(field->name);
  });
  cut();
}

}  // namespace lockstep::engine
