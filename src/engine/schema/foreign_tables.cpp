#include "engine/schema/foreign_tables.h"

#include <set>

#include <fmt/core.h>

#include "base/log.h"
#include "engine/schema/backfill.h"
#include "engine/schema/table_fit.h"
#include "model/objects/placement.h"
#include "replica/foreign_databases.h"
#include "sql/order_index.h"
#include "sql/session.h"

namespace lockstep::engine {
namespace {

using Objects = std::vector<const model::ObjectSchema*>;
using Tables = replica::ForeignDatabase::Tables;

Objects find_misfits(View& view, replica::ForeignDatabase& source, const Objects& objects) {
  if (objects.empty()) return {};
  sql::Statements descriptions;
  for (const model::ObjectSchema* object : objects)
    descriptions.push_back(sql::describe_table(object->name, source.dialect()));
  // This fails in a database that was furnished before there was a collation.
  descriptions.push_back(sql::once(fmt::format("SELECT 'a' COLLATE {}", sql::kCollation)));
  const store::Round round = store::round_of(descriptions);
  const net::Clock::time_point started = net::Clock::now();
  const store::Results results = source.read(round, sql::no_op(), store::Lane::alone, nullptr);
  view.trace().add_round(started, [&] { return store::texts_of(round); });
  if (results.failure) return objects;  // It has yet to be furnished.
  Objects misfits;
  for (std::size_t i = 0; i < objects.size(); ++i) {
    if (!fits(*objects[i], read_table(results.rows[i]), source.dialect())) misfits.push_back(objects[i]);
  }
  return misfits;
}

// Fits the tables in one transaction, and fills in the summaries that they may have just gained. False if any is in the
// way.
bool fit_together(View& view, replica::ForeignDatabase& source, const Objects& objects) {
  const auto find = [&](std::string_view name) { return view.catalog().object(name); };
  std::vector<TableFit::Subject> subjects;
  std::set<std::string> names;
  for (const model::ObjectSchema* object : objects) {
    subjects.push_back({object});
    names.insert(object->name);
  }
  try {
    store::Transaction transaction(source, {.lock = store::Lock::exclusive}, view.trace());
    furnish(transaction);
    TableFit tables(view, transaction);
    tables.plan(subjects, find);
    tables.send(backfill_summaries(find, find, names, Backfill::after_writes, source.dialect()), store::Then::commit);
    return true;
  } catch (const Unavailable&) {
    throw;
  } catch (const Error&) {
    return false;
  } catch (const store::SqlError& error) {
    if (error.is(store::Failure::Kind::busy)) throw;
    return false;
  }
}

// Gives the fault, if there is one. Any member may be shown it, so the cause, which names rows, goes to the log.
std::string fit(View& view, replica::ForeignDatabase& source, const model::ObjectSchema& object) {
  std::string cause;
  try {
    store::Transaction transaction(source, {.lock = store::Lock::exclusive}, view.trace());
    furnish(transaction);
    TableFit table(view, transaction);
    table.plan({{&object}}, [&](std::string_view name) { return view.catalog().object(name); });
    table.send({}, store::Then::commit);
    return "";
  } catch (const Unavailable&) {
    throw;
  } catch (const Error& error) {
    cause = error.what();
  } catch (const store::SqlError& error) {
    if (error.is(store::Failure::Kind::busy)) throw;
    cause = error.what();
  }
  const std::string& datasource = model::datasource_of(object);
  log::warn("the table of '{}' in the datasource '{}' cannot be made to fit: {}", object.name, datasource, cause);
  return fmt::format("Its table in the datasource '{}' cannot be made to fit it; the server's log says why.",
                     datasource);
}

}  // namespace

void furnish(store::Transaction& transaction) {
  sql::Statements first{sql::find_furniture(transaction.dialect())};
  if (transaction.dialect() == sql::Dialect::postgres) first.push_back(sql::once(std::string(sql::kCreateCollation)));
  if (transaction.round(first).front().empty()) {
    transaction.round(sql::furnish(transaction.dialect()));
  }
}

std::shared_ptr<const Tables> fit_foreign_tables(View& view, replica::ForeignDatabase& source,
                                                 const model::ObjectSchema& wanted, bool may_retry,
                                                 base::FunctionRef<void()> hold_main) {
  const catalog::Catalog& catalog = view.catalog();
  std::shared_ptr<const Tables> known = source.tables();
  const auto own = known->by_object.find(wanted.name);
  const bool retries = may_retry && own != known->by_object.end() && !own->second.fault.empty();
  if (!retries && known->catalog.lock().get() == &catalog) return known;

  const auto tables = std::make_shared<Tables>(Tables{view.config().sources->if_current(catalog)});
  Objects unseen;
  for (const catalog::LiveItem* item : catalog.items("object")) {
    const model::ObjectSchema* object = item->object.get();
    if (object == nullptr || model::datasource_of(*object) != model::datasource_of(wanted)) continue;
    if (model::external_table(*object) != nullptr) continue;
    const auto old = known->by_object.find(item->name);
    const bool is_seen = old != known->by_object.end() && old->second.object == item->object;
    if (is_seen && !(retries && object == &wanted)) {
      tables->by_object.insert(*old);
    } else {
      tables->by_object[item->name].object = item->object;
      unseen.push_back(object);
    }
  }
  const Objects misfits = find_misfits(view, source, unseen);
  if (!misfits.empty()) hold_main();
  if (!misfits.empty() && !fit_together(view, source, misfits)) {
    for (const model::ObjectSchema* object : misfits)
      tables->by_object[object->name].fault = fit(view, source, *object);
  }
  if (!tables->catalog.expired()) source.set_tables(tables);
  return tables;
}

}  // namespace lockstep::engine
