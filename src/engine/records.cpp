#include "engine/records.h"

#include "api/refusal.h"
#include "base/log.h"
#include "engine/deletion.h"
#include "engine/record_json.h"
#include "json/parse.h"
#include "plan/system_rules.h"
#include "sql/ddl.h"
#include "sql/modify.h"
#include "sql/select.h"

namespace lockstep::engine {
namespace {

using store::Failure;
using store::Rows;

Error not_found(std::string_view object, std::string_view id) {
  return {errors::kRecordNotFound, fmt::format("There is no record '{}' in '{}'.", id, object)};
}

store::Transaction& begin_write(View& view, const model::Object& object) {
  return view.begin(object.system && object.system->in_catalog ? store::Lock::exclusive : store::Lock::shared);
}

// `outcomes` is what the checks' statement refused with.
[[noreturn]] void refuse_checks(const plan::Write& write, std::string_view outcomes) {
  model::Problems problems;
  const auto failures = base::split(outcomes, ',');
  for (std::size_t i = 0; i < write.checks.size(); ++i) {
    const plan::Check& check = write.checks[i];
    const auto bad = base::parse_integer(failures.at(i));
    if (!bad || check.kind != plan::Check::Kind::exists) continue;
    const std::string& id = check.ids.at(static_cast<std::size_t>(*bad));
    problems.push_back({check.field,
                        "reference_not_found",
                        fmt::format("{}: there is no record '{}' in '{}'.", check.field->label, id, check.target->name),
                        {{"value", id}, {"constraint", json::Object{{"target", check.target->name}}}}});
  }
  if (!problems.empty()) throw api::validation_failed(problems);
  throw Error(errors::kPermissionDenied, "You may not edit the record that this one would belong to.");
}

[[noreturn]] void refuse_duplicate(const model::Object& object, const Failure& failure) {
  const std::vector<std::string> fields = sql::clashing_fields(object, failure.detail);
  if (fields.empty()) throw Error(errors::kUniqueViolation, "Such a record exists already.");
  throw api::Refusal(errors::kUniqueViolation,
                     fmt::format("Another record has the same {}.", base::join(fields, " and ")),
                     {{"field", fields.front()}});
}

Written commit(store::Transaction& transaction, const plan::Write& write, const sql::Statements& statements) {
  try {
    const std::vector<Rows> results = transaction.commit(statements);
    Written written{write.id, "", write.dropped};
    RecordWriter(write.reply).write(written.record, results.back()[0]);
    return written;
  } catch (const store::SqlError& error) {
    if (error.is(Failure::Kind::refused)) refuse_checks(write, error.failure().detail);
    if (error.is(Failure::Kind::duplicate)) refuse_duplicate(write.object(), error.failure());
    throw;
  }
}

// Judges the row that sql::lock_target() gave: it must exist, be the caller's to change, and have the version.
plan::Record claim(const plan::Context& context, const plan::Target& target, const RecordAt& wanted,
                   const Rows& locked) {
  const model::Object& object = *target.object;
  if (locked.empty()) throw not_found(wanted.object, wanted.id);
  if (!locked[0].flag(0)) throw Error(errors::kPermissionDenied, "You may not change this record.");

  std::vector<model::Cell> cells;
  std::size_t column = 1;
  for (const model::Field& field : object.fields)
    cells.emplace_back(field.is_stored() ? locked[0][column++] : std::nullopt);
  plan::Record record(object, std::move(cells));
  if (!wanted.version) return record;

  const auto current = base::parse_instant(record[*object.find(model::Role::updated_at)].value_or(""));
  if (current && current == base::parse_instant(*wanted.version)) return record;
  const json::Value shown = json::parse(record_json(plan::readable_shape(context, object), record));
  throw api::Refusal(errors::kConcurrentUpdate, "The record has changed since the version that you sent.",
                     {{"currentVersion", shown["updated_at"]}, {"currentRecord", shown}});
}

}  // namespace

template <typename Attempt>
auto Records::run(Call& call, std::string_view object, const Attempt& attempt) {
  return fence_.run(call, [&](View& view) {
    try {
      return attempt(view, plan::Context{view.catalog(), admitted_caller(view)});
    } catch (const store::SqlError& error) {
      if (!error.is(Failure::Kind::schema_mismatch)) throw;
      log::warn("a table that '{}' needs does not match its definition: {}", object, error.what());
      throw plan::broken_object(object, "Its table, or that of an object it refers to, does not match the definition.");
    }
  });
}

std::string Records::get(Call& call, std::string_view object, std::string_view id, const api::Selection& selection) {
  return run(call, object, [&](View& view, const plan::Context& context) {
    const plan::Read read = plan::for_get(context, object, id, selection);
    sql::Statements statements = sql::render(read, view.dialect());
    std::vector<Rows> results;
    if (statements.size() == 1) {
      results.push_back(view.look_up(std::move(statements.front())));
    } else {
      results = view.query(statements);
    }
    if (results.front().empty()) throw not_found(object, id);
    std::string record;
    record.reserve(1024);
    RecordWriter(read.shape, std::span(results).subspan(1)).write(record, results.front()[0]);
    return record;
  });
}

Page Records::list(Call& call, std::string_view object, const api::ListQuery& query) {
  return run(call, object, [&](View& view, const plan::Context& context) {
    const plan::Read read = plan::for_list(context, object, query);
    std::vector<Rows> results = view.query(sql::render(read, view.dialect()));
    const auto fetched = static_cast<std::int64_t>(results.front().size());
    const std::int64_t shown = std::min(fetched, read.limit.value_or(fetched));

    Page page{"["};
    if (read.wants_total) page.total = read.needs_count() ? results.back()[0].integer(0) : fetched;
    if (read.needs_count()) results.pop_back();
    page.has_more = page.total ? read.offset + shown < *page.total : fetched > shown;

    RecordWriter writer(read.shape, std::span(results).subspan(1));
    for (std::size_t i = 0; i < static_cast<std::size_t>(shown); ++i) {
      if (i > 0) page.records += ',';
      writer.write(page.records, results.front()[i]);
    }
    page.records += ']';
    return page;
  });
}

Written Records::create(Call& call, std::string_view object, const json::Value& input) {
  return run(call, object, [&](View& view, const plan::Context& context) {
    const plan::Write write = plan::for_create(context, object, input, base::now());
    return commit(begin_write(view, write.object()), write, sql::render_insert(write, view.dialect()));
  });
}

Written Records::update(Call& call, const RecordAt& record, const json::Object& input) {
  return run(call, record.object, [&](View& view, const plan::Context& context) {
    const plan::Target target = plan::for_target(context, record.object, record.id, plan::Operation::update);
    store::Transaction& transaction = begin_write(view, *target.object);
    const plan::Record old =
        claim(context, target, record, transaction.round({sql::lock_target(target, view.dialect())}).front());
    const plan::Write write = plan::for_update(context, *target.object, old, input, base::now());
    return commit(transaction, write, sql::render_update(write, view.dialect()));
  });
}

void Records::remove(Call& call, const RecordAt& record) {
  run(call, record.object, [&](View& view, const plan::Context& context) {
    const plan::Target target = plan::for_target(context, record.object, record.id, plan::Operation::remove);
    if (!base::is_storable(record.id)) throw not_found(record.object, record.id);
    store::Transaction& transaction = begin_write(view, *target.object);

    // The rows that point at the record are looked for in the round that locks it.
    Deletion deletion(context, *target.object, std::string(record.id), view.dialect());
    sql::Statements first = deletion.next_round();
    first.insert(first.begin(), sql::lock_target(target, view.dialect()));
    const std::vector<Rows> results = transaction.round(first);
    const plan::Record old = claim(context, target, record, results.front());
    if (target.object->system) plan::check_system_delete(context, *target.object, old);

    deletion.take_results(std::span(results).subspan(1));
    for (sql::Statements more = deletion.next_round(); !more.empty(); more = deletion.next_round()) {
      deletion.take_results(transaction.round(more));
    }
    sql::Statements writes = deletion.finish(base::now());
    // Assignments hold a position's name and not its id, so no reference leads to them.
    if (record.object == "sys_position")
      writes.push_back({"DELETE FROM sys_user_position WHERE position = $1", {old[*target.object->find("name")]}});
    transaction.commit(writes);
  });
}

}  // namespace lockstep::engine
