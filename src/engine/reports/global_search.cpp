#include "engine/reports/global_search.h"

#include "engine/records/foreign_reads.h"
#include "engine/records/hook_calls.h"
#include "engine/records/record_json.h"
#include "engine/reports/search_hits.h"
#include "json/parse.h"
#include "model/objects/placement.h"
#include "plan/feed.h"
#include "plan/plan_errors.h"
#include "plan/search.h"
#include "replica/foreign_database.h"
#include "sql/select.h"

namespace lockstep::engine {
namespace {

// PostgreSQL locks each table and index that a transaction reads, and has room for some thousands of locks.
constexpr std::size_t kMaxObjects = 300;

struct Sweep {
  std::vector<plan::Read> reads;
  bool is_cut = false;
};

bool is_searchable(const plan::Context& context, const catalog::LiveItem& item) {
  const model::ObjectSchema* object = item.object.get();
  return object != nullptr && !context.catalog.is_disabled(*item.effective()) && object->api_enabled &&
         plan::offers(*object, "list") && context.caller.rights(*object).read &&
         !plan::searched_fields(context, *object).empty() &&
         !item.effective()->body()["enable"]["searchable"].is_false();
}

// A hook's refusal leaves its object out, unless scripts have begun to write: only failing the request undoes that.
bool passes_hooks(UnitOfWork& unit, const plan::Context& context, const model::ObjectSchema& object) {
  try {
    find_hooks(unit, context, object).before_find();
    return true;
  } catch (const Error& error) {
    if (error.code().status >= 500 || unit.is_open()) throw;
    return false;
  }
}

// The app's objects come before the server's own, and the records that changed last come first.
Sweep sweep_for(UnitOfWork& unit, const plan::Context& context, const GlobalSearch& search) {
  std::vector<const catalog::LiveItem*> items = context.catalog.items("object");
  std::stable_partition(items.begin(), items.end(), [](const catalog::LiveItem* item) { return !item->is_built_in; });
  Sweep sweep;
  for (const catalog::LiveItem* item : items) {
    if ((!search.objects.empty() && !search.objects.contains(item->name)) || !is_searchable(context, *item)) continue;
    if (search.objects.empty() && plan::is_feed(*item->object)) continue;  // It would repeat its records' titles.
    sweep.is_cut = sweep.reads.size() == kMaxObjects;
    if (sweep.is_cut) break;
    if (!passes_hooks(unit, context, *item->object)) continue;
    api::ListQuery query{.search = {search.text}, .limit = std::min(search.per_object, search.limit), .count = false};
    const model::FieldSchema* changed = item->object->find(model::Role::updated_at);
    if (changed != nullptr && context.caller.may_read(*item->object, *changed)) {
      query.order.push_back({changed->name, true});
    }
    sweep.reads.push_back(plan::for_list(context, item->name, query));
  }
  return sweep;
}

// For reads of one database.
std::vector<store::Rows> read_together(DatabaseRouter& router, const plan::Context& context,
                                       const std::vector<plan::Read*>& reads) {
  const model::ObjectSchema& first = *reads.front()->shape.object;
  sql::Statements statements;
  try {
    for (plan::Read* read : reads) {
      localize(router, context, *read);
      sql::append(statements, sql::render(*read, router.dialect_of(*read->shape.object)));
    }
    // So many would push those of ordinary requests out of a connection's cache.
    for (sql::Statement& statement : statements) statement.is_reusable = false;
    return router.read(first, statements);
  } catch (const store::SqlError& error) {
    if (!error.is(store::Failure::Kind::schema_mismatch)) throw;
    throw Error(errors::kObjectBroken, "The table of a searched object does not match its definition.");
  }
}

// A datasource that is down or broken cuts the search short, unless its objects were asked for by name.
std::vector<store::Rows> read_all(DatabaseRouter& router, const plan::Context& context, Sweep& sweep, bool needs_all) {
  std::map<std::string_view, std::vector<plan::Read*>> by_datasource;
  for (plan::Read& read : sweep.reads) by_datasource[model::datasource_of(*read.shape.object)].push_back(&read);
  std::vector<store::Rows> found(sweep.reads.size());
  for (const auto& [datasource, reads] : by_datasource) {
    try {
      std::vector<store::Rows> rows = read_together(router, context, reads);
      for (std::size_t i = 0; i < reads.size(); ++i) {
        found[static_cast<std::size_t>(reads[i] - sweep.reads.data())] = std::move(rows[i]);
      }
    } catch (const Error& error) {
      const bool is_its_own = error.code() == errors::kObjectBroken ||
                              dynamic_cast<const replica::ForeignDatabaseUnavailable*>(&error) != nullptr;
      if (datasource.empty() || needs_all || !is_its_own || router.is_open()) throw;
      sweep.is_cut = true;
    }
  }
  return found;
}

json::Array first_records(const plan::Context& context, const plan::Shape& shape, const store::Rows& rows,
                          std::size_t count) {
  RecordWriter writer(context, shape);
  json::Array records;
  for (std::size_t i = 0; i < count; ++i) {
    std::string text;
    writer.write(text, rows[i]);
    records.push_back(json::parse(text));
  }
  return records;
}

}  // namespace

json::Value search_all(Runner& runner, Call& call, const GlobalSearch& search) {
  const std::set<std::string> words = plan::search_words(search.text);
  return runner.run(call, "", [&](UnitOfWork& unit, const plan::Context& context) {
    Sweep sweep = words.empty() ? Sweep() : sweep_for(unit, context, search);
    const std::vector<store::Rows> found = read_all(unit.router(), context, sweep, !search.objects.empty());
    json::Array hits;
    for (std::size_t i = 0; i < sweep.reads.size(); ++i) {
      const plan::Shape& shape = sweep.reads[i].shape;
      const auto room = static_cast<std::size_t>(std::min(search.per_object, search.limit - std::ssize(hits)));
      sweep.is_cut = sweep.is_cut || found[i].size() > room;
      const json::Array records = first_records(context, shape, found[i], std::min(room, found[i].size()));
      if (records.empty()) continue;
      find_hooks(unit, context, *shape.object).after_find(records);
      add_record_hits(hits, context, *shape.object, records, words);
    }
    const bool wants_pages = search.objects.empty() && !words.empty();
    const auto max_pages = static_cast<std::size_t>(wants_pages ? search.per_object : 0);
    return json::Value(json::Object{{"query", search.text},
                                    {"hits", hits},
                                    {"pages", page_hits(context, words, search.languages, max_pages)},
                                    {"totalObjects", sweep.reads.size()},
                                    {"totalHits", hits.size()},
                                    {"truncated", sweep.is_cut}});
  });
}

}  // namespace lockstep::engine
