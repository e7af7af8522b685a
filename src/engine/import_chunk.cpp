#include "engine/import_chunk.h"

#include <fmt/core.h>

#include "engine/import_checks.h"
#include "engine/import_store.h"
#include "engine/mutation.h"
#include "engine/write_refusals.h"
#include "sql/ddl.h"
#include "sql/modify.h"

namespace lockstep::engine {
namespace {

using Action = RowOutcome::Action;
using model::Field;
using transfer::WriteMode;

// A row on its way through the steps.
struct Row {
  std::size_t place = 0;
  json::Value values;
  bool is_open = true;
  std::optional<sql::Key> match_key;
  std::string match_id;
  std::optional<plan::Record> old;
  std::optional<plan::Write> write;
  std::optional<plan::Record> outcome;

  const plan::Record* old_record() const { return old ? &*old : nullptr; }
};

class Chunk {
 public:
  Chunk(View& view, const plan::Context& context, const model::Object& object, const transfer::WriteOptions& options,
        std::span<const PendingRow> pending, const Ledger& imagined)
      : context_(context),
        object_(object),
        options_(options),
        pending_(pending),
        transaction_(view.begin(lock_for(&object))),
        result_{.ledger = Ledger(&imagined)} {
    for (const PendingRow& row : pending) rows_.push_back({rows_.size(), row.record.values});
    for (const std::string& name : options.match_fields) {
      if (options.mode != WriteMode::insert) match_fields_.push_back(object.find(name));
    }
  }

  ChunkResult run(const ImportObserver& observer) {
    each_open([&](Row& row) { admit(row); });
    for (const Field& field : object_.fields) {
      if (field.is_reference() && (!field.readonly || base::contains(match_fields_, &field))) resolve_references(field);
    }
    if (options_.mode != WriteMode::insert) match();
    const std::vector<AcceptedRow> accepted = judge();
    sql::Statements statements =
        options_.is_dry_run ? sql::Statements() : store_rows(context_.catalog, transaction_, accepted);
    each_open([&](Row& row) { succeed(row, observer.needs_old_values()); });
    append(statements, observer.statements_for(result_.settled, transaction_.dialect()));
    commit(statements);
    return std::move(result_);
  }

 private:
  // A step that throws Error fails its row alone.
  template <typename Step>
  void each_open(Step step) {
    for (Row& row : rows_) {
      if (row.place % 256 == 255) net::yield();
      try {
        if (row.is_open) step(row);
      } catch (const Error& error) {
        settle(row, Action::failed, fault_of(error));
      }
    }
  }

  RowOutcome& settle(Row& row, Action action, transfer::Fault fault = {}) {
    row.is_open = false;
    return result_.settled.emplace_back(RowOutcome{pending_[row.place].record.row, action, "", std::move(fault)});
  }

  void postpone(Row& row) {
    row.is_open = false;
    result_.postponed.push_back(row.place);
  }

  void admit(Row& row) {
    plan::open_object(context_, object_.name,
                      options_.mode == WriteMode::insert ? plan::Operation::create : plan::Operation::update);
    if (const auto& fault = pending_[row.place].record.fault) settle(row, Action::failed, *fault);
  }

  // Calls `visit` with each text in a row's reference, until it returns false.
  template <typename Visit>
  static void each_text(Row& row, const Field& field, Visit visit) {
    json::Value* value = row.values.edit_object().find(field.name);
    if (value == nullptr) return;
    for (json::Value& text : value->is_array() ? std::span(value->edit_array()) : std::span(value, 1)) {
      if (text.is_string() && !visit(text)) return;
    }
  }

  void resolve_references(const Field& field) {
    const bool is_own = field.reference == object_.name;
    ReferenceFinder finder(context_, field, is_own ? &result_.ledger : nullptr);
    for (const Field* name : is_own ? finder.fields() : Fields()) name_fields_.insert(name);
    each_open([&](Row& row) {
      each_text(row, field, [&](const json::Value& text) {
        finder.want(text.string());
        return true;
      });
    });
    finder.ask(transaction_);
    each_open([&](Row& row) {
      each_text(row, field, [&](json::Value& text) {
        const Holders& holders = finder.holders(text.string());
        if (holders.count == 1) {
          text = holders.id;
        } else if (holders.count == 0 && is_own && pending_[row.place].may_wait) {
          row.is_open = false;
          result_.waiting.emplace_back(row.place, text.string());
        } else {
          settle(row, Action::failed,
                 {holders.count == 0 ? "reference_not_found" : "reference_ambiguous", field.name,
                  fmt::format("{}: {} records of '{}' are called '{}'.", field.label, holders.count, field.reference,
                              text.string())});
        }
        return row.is_open;
      });
    });
  }

  // Nothing if a part of it is blank.
  std::optional<sql::Key> match_key_of(const Row& row) const {
    sql::Key key;
    for (const Field* field : match_fields_) {
      const json::Value& value = row.values[field->name];
      if (value.is_null()) return std::nullopt;
      key.emplace_back(plan::resolve_value(*field, value));
    }
    return key;
  }

  void match() {
    KeyFinder finder(object_, match_fields_, plan::permitted_rows(context_, object_, plan::Operation::get));
    std::set<sql::Key> seen;
    each_open([&](Row& row) {
      row.match_key = match_key_of(row);
      if (row.match_key && !seen.insert(*row.match_key).second) return postpone(row);
      if (row.match_key) return finder.want(*row.match_key);
      if (options_.mode == WriteMode::update || options_.skips_blank_keys) {
        settle(row, Action::skipped, {"BLANK_MATCH_KEY", "", "A field that rows are matched by is blank."});
      }
    });
    finder.ask(transaction_);
    std::vector<std::string> ids;
    each_open([&](Row& row) {
      const Holders holders = row.match_key ? finder.holders(*row.match_key, &result_.ledger) : Holders();
      if (holders.count > 1)
        throw Error(errors::kAmbiguousMatch, fmt::format("{} records match this row.", holders.count));
      if (holders.count == 1) row.match_id = ids.emplace_back(holders.id);
      if (holders.count == 0 && options_.mode == WriteMode::update) {
        settle(row, Action::skipped, {"NO_MATCH", "", "No record matches this row."});
      }
    });
    if (!ids.empty()) lock_matches(std::move(ids));
  }

  void lock_matches(std::vector<std::string> ids) {
    const plan::Targets targets = plan::for_targets(context_, object_.name, std::move(ids), plan::Operation::update);
    const std::vector<store::Rows> results = transaction_.round({sql::lock_targets(targets, transaction_.dialect())});
    std::map<std::string, Locked> locked;
    for (const store::Row row : results.front()) locked.try_emplace(row.text(1), object_, row);
    each_open([&](Row& row) {
      if (row.match_id.empty()) return;
      const auto found = locked.find(row.match_id);
      if (found != locked.end() && !found->second.is_permitted) refuse_row_access();
      plan::Record old = found != locked.end() ? found->second.record : plan::Record(object_);
      // Unless a dry run imagines otherwise, another writer has changed the key since it was found.
      if (!result_.ledger.recall(object_, row.match_id, old) && key_of(old, match_fields_) != row.match_key)
        return postpone(row);
      row.old = std::move(old);
      for (const Field* field : match_fields_) row.values.edit_object().erase(field->name);
    });
  }

  std::vector<AcceptedRow> judge() {
    ChunkChecks checks;
    UniqueKeys keys(object_);
    const plan::Creation creation = options_.is_historical ? plan::Creation::historical : plan::Creation::plain;
    each_open([&](Row& row) {
      const plan::Write& write =
          row.write.emplace(row.old ? plan::for_update(context_, object_, *row.old, row.values.object())
                                    : plan::for_create(context_, object_.name, row.values, creation));
      checks.want(write, row.old.has_value());
      keys.want(row.outcome.emplace(write, row.old_record()), row.old_record(), !row.values["id"].is_null());
    });
    checks.ask(transaction_);
    keys.ask(transaction_);
    std::vector<AcceptedRow> accepted;
    each_open([&](Row& row) {
      checks.require(row.write.value(), result_.ledger);
      keys.claim(row.outcome.value(), row.old_record(), !row.values["id"].is_null(), result_.ledger);
      accepted.push_back({&row.write.value(), row.old_record(), &row.outcome.value()});
    });
    return accepted;
  }

  void succeed(Row& row, bool needs_old_values) {
    const plan::Record& record = row.outcome.value();
    RowOutcome& outcome = settle(row, row.old ? Action::updated : Action::created);
    if (row.old || !options_.is_dry_run) outcome.id = record.id();
    if (row.old && needs_old_values) outcome.old_values = replaced_values(*row.old, record);
    for (const Field* field : name_fields_) {
      if (const model::Cell& name = record[*field]) result_.names.push_back(*name);
    }
    if (options_.is_dry_run) imagine(record, !row.old);
  }

  json::Object replaced_values(const plan::Record& old, const plan::Record& record) const {
    json::Object values;
    for (const Field& field : object_.fields) {
      const model::Cell& cell = old[field];
      if (field.readonly || cell == record[field]) continue;
      const bool is_sealed = field.storage == model::Storage::secret;
      values.set(field.name, cell && !is_sealed ? model::from_stored(field.storage, *cell) : json::Value(cell));
    }
    return values;
  }

  // Later rows may match the record, or refer to it.
  void imagine(const plan::Record& record, bool is_new) {
    Ledger& ledger = result_.ledger;
    if (!match_fields_.empty()) ledger.remember(object_, record);
    if (!is_new) return;
    if (const auto key = key_of(record, match_fields_); key && !key->empty())
      ledger.set_holders(match_fields_, *key, {1, record.id()});
    for (const Field* field : name_fields_) {
      if (!record[*field]) continue;
      const Holders* twin = ledger.holders({field}, {record[*field]});
      const bool is_shared = twin != nullptr && twin->count > 0 && twin->id != record.id();
      ledger.set_holders({field}, {record[*field]}, {is_shared ? twin->count + 1 : 1, record.id()});
    }
  }

  void commit(const sql::Statements& statements) {
    try {
      transaction_.commit(statements);
    } catch (const store::SqlError& error) {
      if (error.is(store::Failure::Kind::duplicate)) refuse_duplicate(sql::clashing_fields(object_, error.what()));
      if (error.is(store::Failure::Kind::refused)) throw Error(errors::kResourceConflict, error.what());
      throw;
    }
  }

  const plan::Context& context_;
  const model::Object& object_;
  const transfer::WriteOptions& options_;
  const std::span<const PendingRow> pending_;
  store::Transaction& transaction_;
  std::vector<Row> rows_;
  Fields match_fields_;
  std::set<const Field*> name_fields_;  // Those by which its rows may refer to each other.
  ChunkResult result_;
};

}  // namespace

const model::Object& admit_import(const plan::Context& context, std::string_view object,
                                  const transfer::WriteOptions& options) {
  const model::Object& found = plan::find_object(context, object);
  if (options.mode != WriteMode::update) plan::require_method(found, "create");
  if (options.mode == WriteMode::insert) return found;
  plan::require_method(found, "update");
  for (const std::string& name : options.match_fields) {
    if (!is_comparable(plan::queried_field(context, found, name).storage)) {
      throw api::invalid_field(name, "holds several values, so rows cannot be matched by it");
    }
  }
  return found;
}

ChunkResult import_chunk(View& view, const plan::Context& context, std::string_view object,
                         const transfer::WriteOptions& options, std::span<const PendingRow> rows,
                         const Ledger& imagined, const ImportObserver& observer) {
  return Chunk(view, context, admit_import(context, object, options), options, rows, imagined).run(observer);
}

}  // namespace lockstep::engine
